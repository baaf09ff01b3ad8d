#include <cruft/process/impl/collect.hpp>
