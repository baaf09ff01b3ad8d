#pragma once

#include <cruft/sandbox/protection/manifest_fields.hpp>
#include <cruft/sandbox/protection/names.hpp>

// A build may write the package.json that is published, and so choose where the package is sent.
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

} // namespace detail

/// Whether a manifest that could be published for one of `packages` has a guarded setting of `publishConfig`
/// that none of theirs has.
inline bool redirects_publishing(const fs::path& manifest, const std::string& text,
                                 const std::vector<fs::path>& packages) {
    auto settings = detail::publishing_settings_in(text);
    if (settings.empty())
        return false;
    const auto folder = manifest.parent_path();
    bool may_be_published = is_build_output(folder.filename().native());
    for (const auto& package : packages) {
        const auto own_text = read_head(package / "package.json", 1U << 22);
        auto own = detail::publishing_settings_in(own_text);
        std::erase_if(settings, [&](const auto& each) { return own[each.first] == each.second; });
        may_be_published |=
            !detail::names_in(text).empty() && detail::names_in(text) == detail::names_in(own_text);
        for (const auto& named : own[{"publishConfig", "directory"}])
            may_be_published |= named.is_string() && real_path(package / named.as_string().c_str()) == folder;
    }
    return may_be_published && !settings.empty();
}

} // namespace cruft::sandbox
