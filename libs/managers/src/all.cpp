#include <cruft/managers/impl/all.hpp>
