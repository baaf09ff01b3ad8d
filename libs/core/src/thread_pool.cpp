#include <cruft/core/impl/thread_pool.hpp>
