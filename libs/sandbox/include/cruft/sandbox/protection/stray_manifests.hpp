#pragma once

#include <cruft/sandbox/protection/manifest_fields.hpp>
#include <cruft/sandbox/protection/names.hpp>

// A package.json outside the project's packages is a build's output or a fixture, and is left alone but for
// two things. Read `misplaced_field` first.
namespace cruft::sandbox {

namespace detail {

inline field_values publishing_settings_in(const std::string& text) {
    auto fields = fields_in(text, is_approval).value_or(field_values());
    std::erase_if(fields, [](const auto& each) { return each.first.front() != "publishConfig"; });
    return fields;
}

inline json::array names_in(const std::string& text) {
    const auto is_name = [](const strings& path) { return path == strings{"name"}; };
    return fields_in(text, is_name).value_or(field_values())[{"name"}];
}

/// Whether a manifest that could be published for one of `packages` has a guarded setting of `publishConfig`
/// that none of theirs has.
inline bool redirects_publishing(const fs::path& manifest, const std::string& text,
                                 const std::vector<fs::path>& packages) {
    auto settings = publishing_settings_in(text);
    if (settings.empty())
        return false;
    const auto folder = manifest.parent_path();
    bool may_be_published = is_build_output(folder.filename().native());
    for (const auto& package : packages) {
        const auto own_text = read_head(package / "package.json", 1U << 22);
        auto own = publishing_settings_in(own_text);
        std::erase_if(settings, [&](const auto& each) { return own[each.first] == each.second; });
        may_be_published |= !names_in(text).empty() && names_in(text) == names_in(own_text);
        for (const auto& named : own[{"publishConfig", "directory"}])
            may_be_published |= named.is_string() && real_path(package / named.as_string().c_str()) == folder;
    }
    return may_be_published && !settings.empty();
}

/// Whether `field` has a value there that it has in none of `packages`.
inline bool has_new_value(std::string_view field, const std::string& text,
                          const std::vector<fs::path>& packages) {
    const auto steps = split(field, '.');
    const strings path(steps.begin(), steps.end());
    auto fields = fields_in(text, is_approval);
    // A manager may read what cannot be read here.
    if (!fields)
        return contains(text, path.back()) || contains(text, "\\u00");
    return fields->contains(path) && std::ranges::none_of(packages, [&](const fs::path& package) {
               const auto own_text = read_head(package / "package.json", 1U << 22);
               return fields_in(own_text, is_approval).value_or(field_values())[path] == fields->at(path);
           });
}

} // namespace detail

/// A field that would send the package elsewhere, or have a manager load code at any command in that folder.
inline std::optional<std::string> misplaced_field(const fs::path& manifest, const std::string& text,
                                                  const std::vector<fs::path>& packages) {
    if (detail::redirects_publishing(manifest, text, packages))
        return "publishConfig";
    for (const auto field : manager_traits::every<&manager_traits::traits::plugin_fields>())
        if (detail::has_new_value(field, text, packages))
            return std::string(field);
    return std::nullopt;
}

} // namespace cruft::sandbox
