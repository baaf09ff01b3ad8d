#pragma once

#include <cruft/core/text/names.hpp>
#include <cruft/core/text/url.hpp>
#include <cruft/packages/version.hpp>

// The ways in which a package is asked for, and the addresses that it comes from.
namespace cruft::packages {

enum class source { registry, git, tarball, local };

constexpr auto names_of(source) {
    return name_list("registry", "git", "tarball", "local");
}

/// A version of a package in a registry.
struct release {
    std::string name;
    std::string version;

    std::string label() const { return version.empty() ? name : concat(name, '@', version); }
    auto operator<=>(const release&) const = default;
};

/// Splits `name@rest`, where the name may have a scope.
inline std::pair<std::string_view, std::string_view> split_name(std::string_view text) {
    const auto at = text.find('@', 1);
    return {text.substr(0, at), at == std::string_view::npos ? std::string_view() : text.substr(at + 1)};
}

/// "@scope", or nothing.
inline std::string_view scope_of(std::string_view name) {
    return name.starts_with('@') ? before(name, "/") : std::string_view();
}

inline bool has_web_scheme(std::string_view address) {
    return is_one_of(lowercase(before(address, "://")), {"http", "https"}) && contains(address, "://");
}

inline bool is_package_name(std::string_view name) {
    const auto is_part = [](std::string_view part) {
        return !part.empty() && !is_one_of(part, {".", ".."}) && is_made_of(part, "._-~!*'()");
    };
    if (name.size() > 214 || name.starts_with('.'))
        return false;
    return name.starts_with('@') ? is_part(scope_of(name).substr(1)) && is_part(after(name, "/"))
                                 : is_part(name);
}

/// Whether a package of that name gets a folder of its own in node_modules. Registries once took names that
/// are no package names today.
inline bool is_folder_name(std::string_view name) {
    const auto last = name.starts_with('@') ? after(name, "/") : name;
    return !is_one_of(last, {"", ".", ".."}) && !contains(last, "/") && !contains(name, "\\") &&
           !name.starts_with('.') && name != "node_modules";
}

namespace detail {

inline constexpr auto git_hosts =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"github:", "github.com"},
                                                                  {"gitlab:", "gitlab.com"},
                                                                  {"bitbucket:", "bitbucket.org"},
                                                                  {"gist:", "gist.github.com"}});

inline bool is_archive_name(std::string_view path) {
    return path.ends_with(".tgz") || path.ends_with(".tar.gz") || path.ends_with(".tar");
}

inline bool is_git_web_address(std::string_view spec) {
    const auto url = split_url(spec);
    const bool is_repository_page =
        includes(std::array{git_hosts[0].second, git_hosts[1].second, git_hosts[2].second}, url.host()) &&
        !is_archive_name(url.path) && std::ranges::count(without_suffix(url.path, "/"), '/') == 2;
    return url.path.ends_with(".git") || url.host() == "codeload.github.com" || is_repository_page;
}

} // namespace detail

/// Where a spec, the part after `name@`, takes its package from.
inline source source_of(std::string_view spec) {
    if (before_any(spec, ":/") == spec && !spec.starts_with('.'))
        return detail::is_archive_name(spec) ? source::tarball : source::registry;
    const auto scheme = contains(spec, ":") ? lowercase(before(spec, ":")) : "";
    if (is_one_of(scheme, {"npm", "catalog", "jsr"}))
        return source::registry;
    if (is_one_of(scheme, {"http", "https"}))
        return detail::is_git_web_address(spec) ? source::git : source::tarball;
    if (scheme.starts_with("git") || is_one_of(scheme, {"ssh", "bitbucket", "gist"}) || contains(scheme, "@"))
        return source::git;
    const auto path = before(spec, "#");
    const bool is_path =
        !scheme.empty() || spec.starts_with('.') || spec.starts_with('/') || spec.starts_with("~/");
    if (!is_path && std::ranges::count(path, '/') == 1 && !path.ends_with('/') &&
        !detail::is_archive_name(path))
        return source::git; // user/repo
    if (contains(spec, "#semver:") && !contains(path, ":"))
        return source::git;
    return detail::is_archive_name(path) ? source::tarball : source::local;
}

/// The path in a spec for a folder or an archive on this machine.
inline std::optional<std::string> local_path_of(std::string_view spec) {
    const auto from = source_of(spec);
    if ((from != source::local && from != source::tarball) ||
        (contains(spec, ":") && !spec.starts_with("file:")))
        return std::nullopt;
    return std::string(without_prefix(spec, spec.starts_with("file:///") ? "file://" : "file:"));
}

/// A package as a command line or a manifest asks for it.
struct wanted_package {
    std::string name; ///< The folder that it gets; empty if only fetching it will tell.
    std::string spec;

    /// Splits a word of a command line.
    static wanted_package parse(std::string_view word) {
        const auto [name, spec] = split_name(word);
        const bool is_scp_address = name == "git" && contains(before(spec, ":"), ".") && contains(spec, ":");
        if (is_package_name(name) && !is_scp_address && (!spec.empty() || !detail::is_archive_name(name)))
            return {std::string(name), std::string(spec)};
        return {"", std::string(word)};
    }

    /// With an `npm:` alias seen through.
    wanted_package real() const {
        const auto [real_name, real_spec] = split_name(after(spec, "npm:"));
        const bool is_alias =
            spec.starts_with("npm:") && is_package_name(real_name) &&
            (!real_spec.empty() || (!is_digit(real_name[0]) && real_name[0] != '*' && real_name[0] != '~'));
        return is_alias ? wanted_package{std::string(real_name), std::string(real_spec)}
                        : wanted_package{name, std::string(without_prefix(spec, "npm:"))};
    }

    std::string label() const { return name.empty() || spec.empty() ? name + spec : concat(name, '@', spec); }
};

/// A repository and revision, the same however the address is spelt.
struct git_reference {
    std::string repository;
    std::string revision;

    static git_reference parse(std::string_view spec) {
        std::string address(before(spec, "#"));
        for (const auto& [shorthand, host] : detail::git_hosts)
            if (address.starts_with(shorthand))
                address = concat("//", host, '/', after(address, ":"));
        if (!contains(address, ":") && !address.starts_with("//"))
            address = "//github.com/" + address;
        std::string_view place = contains(address, "//") ? after(address, "//") : std::string_view(address);
        if (contains(before(place, "/"), "@"))
            place = after(place, "@");
        return {replace_all(without_suffix(without_suffix(place, "/"), ".git"), ":", "/"),
                std::string(without_prefix(before(after(spec, "#"), "&path:"), "commit="))};
    }
};

} // namespace cruft::packages
