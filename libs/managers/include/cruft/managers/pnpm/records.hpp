#pragma once

#include <cruft/managers/pnpm/scripts.hpp>

// pnpm 10 deletes whatever its records of the last install name, and confined code can write those.
namespace cruft::managers::pnpm {

namespace detail {

/// The first package below a node whose name or place leads elsewhere.
inline std::optional<std::string> stray_entry_in(const document_node& node, int names_after = -1) {
    for (const document_node entry : object_or_null(node).members()) {
        const std::string key(entry.key());
        if (names_after == 0 && !is_folder_name(key))
            return key;
        if (key == "name" && entry.is(node_kind::string) && contains(entry.text(), "../"))
            return entry.string();
        for (const document_node place :
             entry.is(node_kind::array) && names_after == 1 ? entry.elements() : entry.missing().elements())
            if (contains(place.text_if_string(), "..") || place.text_if_string().starts_with('/'))
                return place.string();
        const bool has_names = is_one_of(key, {"dependencies", "devDependencies", "optionalDependencies"});
        const bool has_packages = is_one_of(key, {"hoistedDependencies", "hoistedLocations"});
        const int next = names_after < 0 && has_packages ? 1 : names_after - 1;
        if (auto found = stray_entry_in(entry, names_after < 0 && has_names ? 0 : next))
            return found;
    }
    return std::nullopt;
}

} // namespace detail

inline void require_sound_records(const fs::path& root) {
    for (const char* name : {"node_modules/.modules.yaml", "node_modules/.pnpm/lock.yaml"}) {
        const auto stream = read_yaml_or_empty(root / name);
        for (const document_node each : stream.root().elements())
            if (const auto stray = detail::stray_entry_in(each))
                throw error(failure::blocked, root / name, " would have pnpm delete \"", *stray,
                            "\". Delete node_modules, and install again");
    }
}

} // namespace cruft::managers::pnpm
