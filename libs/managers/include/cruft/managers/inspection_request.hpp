#pragma once

#include <cruft/core/json/record.hpp>
#include <cruft/managers/all.hpp>

namespace cruft::managers {

/// Under `paranoid` and `locked`, an install has the releases inspected that are younger than this.
inline constexpr std::chrono::seconds inspection_age = std::chrono::days(30);

/// What an install tells cruft-inspect, on its standard input.
struct inspection_request {
    std::string manager_name{};
    std::string root{};    ///< Where the manager's settings are read.
    std::string project{}; ///< Whose waivers count. Empty for a global install or a tool.
    std::map<std::string, std::string>
        addresses{}; ///< Of the registries by scope, which a command line may have changed.
    strings young{}; ///< As NAME@VERSION.
    strings locked{};

    std::set<release> young_releases() const { return releases_in(young); }
    std::set<release> locked_releases() const { return releases_in(locked); }

    registry_settings registries() const {
        const auto used = std::ranges::find(all(), manager_name, &manager::name);
        auto found = (used == all().end() ? all().front() : *used)->registries(root);
        for (const auto& [scope, url] : addresses)
            found.set_registry(scope, {url});
        return found;
    }

    static void fields(auto& self, auto field) {
        field("manager", self.manager_name);
        field("root", in_base64(self.root));
        field("project", in_base64(self.project));
        field("registries", self.addresses);
        field("young", self.young);
        field("locked", self.locked);
    }

private:
    static std::set<release> releases_in(const strings& labels) {
        std::set<release> releases;
        for (const auto& label : labels)
            releases.insert({std::string(split_name(label).first), std::string(split_name(label).second)});
        return releases;
    }
};

} // namespace cruft::managers
