#include <cruft/core/text/impl/url.hpp>
