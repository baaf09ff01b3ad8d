#pragma once

#include <cruft/packages/spec.hpp>

// What the address of an archive says of its content. That can only expose an entry that claims to be
// something else: where a package comes from is told by the spec that asked for it.
namespace cruft::packages {

/// Whether a client would fold parts of the path away, and so ask for something else than the address seems
/// to.
inline bool is_devious_path(std::string_view decoded) {
    return contains(decoded, "/./") || contains(decoded, "/../") || contains(decoded, "\\");
}

namespace detail {

/// The package whose name, with its scope if it has one, ends the path.
inline std::optional<release> release_named_by(std::string_view path, std::string_view number) {
    const auto base = after_last(path, "/");
    const auto scope = after_last(trim(without_suffix(path, base), "/"), "/");
    if (base.empty() || !version::parse(number))
        return std::nullopt;
    return release{scope.starts_with('@') ? concat(scope, '/', base) : std::string(base),
                   std::string(number)};
}

/// `NAME/-/NAME-VERSION.tgz` is the usual form, and some mirrors have `download` in the place of the dash.
inline std::optional<release> release_in_file_name(std::string_view path, std::string_view separator) {
    const auto at = path.rfind(separator);
    if (at == std::string_view::npos || !path.ends_with(".tgz"))
        return std::nullopt;
    const auto folder = path.substr(0, at), base = after_last(folder, "/");
    const auto file = without_suffix(after_last(path, "/"), ".tgz");
    if (!file.starts_with(base) || !file.substr(base.size()).starts_with('-'))
        return std::nullopt;
    return release_named_by(folder, file.substr(base.size() + 1));
}

/// GitHub Packages has `download/@SCOPE/NAME/VERSION/HASH`, and JSR `@jsr/NAME/VERSION.tgz`.
inline std::optional<release> release_in_folder_name(std::string_view path) {
    const auto steps = split(path.substr(std::min(path.rfind("/@"), path.size())), '/');
    if (steps.size() == 5 && contains(path, "/download/@"))
        return release_named_by(concat(steps[1], '/', steps[2]), steps[3]);
    if (steps.size() == 4 && steps[1] == "@jsr" && path.ends_with(".tgz"))
        return release_named_by(concat(steps[1], '/', steps[2]), without_suffix(steps[3], ".tgz"));
    return std::nullopt;
}

inline std::optional<release> release_in(std::string_view path) {
    for (const char* separator : {"/-/", "/download/"})
        if (auto found = release_in_file_name(path, separator))
            return found;
    return release_in_folder_name(path);
}

} // namespace detail

struct archive_address {
    url_parts url{};
    bool is_devious = false;
    std::optional<release>
        served{}; ///< What a registry serves there, if the form is one that registries use.
};

inline archive_address read_archive_address(std::string_view text) {
    archive_address address{split_url(text)};
    const auto path = percent_decoded(address.url.path);
    address.is_devious = is_devious_path(path);
    if (!address.is_devious)
        address.served = detail::release_in(path);
    return address;
}

} // namespace cruft::packages
