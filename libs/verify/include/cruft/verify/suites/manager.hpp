#pragma once

#include <cruft/managers/detect.hpp>

namespace cruft::verify {

/// The manager that installs and tests a folder, by the nearest project up to `base` that has one.
inline const packages::manager& manager_of(const fs::path& folder, const fs::path& base) {
    for (auto place = folder; is_within(place, base) && place.has_relative_path();
         place = place.parent_path()) {
        const auto content = packages::load_manifest(place).value_or(packages::manifest());
        const auto found = managers::detect(place, content.package_manager);
        const auto* used_manager = found.declared != nullptr ? found.declared : found.used_manager;
        if (!found.is_by_default() && used_manager->as_review_support() != nullptr)
            return *used_manager;
    }
    return *managers::all().front();
}

/// Null unless a review can run a manager of that name.
inline const packages::manager* manager_named(std::string_view name) {
    for (const auto* each : managers::all())
        if (each->name() == name && each->as_review_support() != nullptr)
            return each;
    return nullptr;
}

/// Any command, with what it needs in the sandbox if it is a manager's.
inline strings fit_for_sandbox(strings command, const fs::path& folder, const fs::path& base) {
    const auto* named = manager_named(command.front());
    if (named == nullptr)
        return command;
    const auto& used_manager = manager_of(folder, base);
    return (used_manager.name() == named->name() ? used_manager : *named)
        .as_review_support()
        ->fit_for_sandbox(std::move(command));
}

} // namespace cruft::verify
