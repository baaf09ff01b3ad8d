#include <cruft/core/formats/impl/toml_reader.hpp>
