#include <cruft/scan/impl/scan.hpp>
