#include <cruft/core/json/impl/read.hpp>
