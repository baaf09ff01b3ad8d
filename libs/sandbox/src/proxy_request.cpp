#include <cruft/sandbox/network/impl/proxy_request.hpp>
