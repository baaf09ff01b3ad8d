#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/text/url.hpp>
#include <cruft/sandbox/network/address.hpp>
#include <cruft/sandbox/protection/scope.hpp>

// What a caller asks of a sandbox. Read `request` first.
namespace cruft::sandbox {

enum class profile { linux_strict, macos_strict, workspace, install_script };

constexpr auto names_of(profile) {
    return name_list("linux-strict", "macos-strict", "workspace", "install-script");
}

constexpr bool is_strict(profile chosen) {
    return chosen == profile::linux_strict || chosen == profile::macos_strict;
}

/// The value of `--allow-host`.
inline destination host_rule(std::string_view text) {
    if (auto rule = destination::parse(text))
        return std::move(*rule);
    throw error(failure::usage, "--allow-host takes NAME, *.NAME or ADDRESS, with :PORT if wanted, not \"",
                text, '"');
}

/// The value of `--allow-listen`.
inline std::uint16_t port_rule(std::string_view text) {
    const auto port = parse_number<std::uint16_t>(text).value_or(0);
    if (port == 0)
        throw error(failure::usage, "--allow-listen takes a port from 1 to 65535, not \"", text, '"');
    return port;
}

/// The value of `--allow-env`.
inline std::string variable_rule(std::string_view text) {
    if (before(text, "=").empty() || contains(before(text, "="), "*"))
        throw error(failure::usage, "--allow-env takes one variable's whole name, not \"", text, '"');
    return std::string(text);
}

/// In a worktree, no file has that path.
inline bool is_config_of_repository_around(const fs::path& path, const fs::path& project) {
    return path.native().ends_with("/.git/config") && is_within(project, path.parent_path().parent_path());
}

/// What is added to a profile, or with `hidden` taken from it. Paths are absolute and free of links. In a
/// request to cruft-wrap, one to write that ends in a slash is a folder, made if it is missing.
struct grants {
    std::vector<fs::path> read{};
    std::vector<fs::path> write{};
    std::vector<fs::path> hidden{};
    std::vector<destination> hosts{};
    std::vector<std::uint16_t> listen{};
    strings variables{};
    bool open_network = false;
    std::vector<fs::path> guarded{}; ///< Protected like a project's hooks.
    std::vector<std::pair<fs::path, fs::path>>
        substitutes{};                ///< The program sees the first file at the second's path.
    bool lists_everything = false;    ///< Names, and no contents.
    bool is_read_only = false;        ///< The project.
    bool limits_reads = false;        ///< Under a strict profile too.
    bool allows_new_settings = false; ///< In the folders that the run makes.
    bool hides_env_files = false;

    std::vector<fs::path> redacted{}; ///< Files that read without the logins in their addresses.
    bool hides_credentials = false;   ///< Those of the project, also the ones that appear while it runs.

    /// A company's server may have a private address, which a grant by name does not open.
    void add_server(const std::string& url) {
        auto host = host_rule(split_url(url).authority);
        host.port = host.port.value_or(url.starts_with("http:") ? 80 : 443);
        hosts.push_back(host);
        for (const auto& place : resolve(host))
            if (!place.address.is_public())
                hosts.push_back(destination::of(place));
    }

    bool has_host(const destination& wanted) const {
        return std::ranges::any_of(hosts, [&](const destination& rule) { return rule.covers(wanted); });
    }
};

/// What `locked` adds to `workspace`, so that ordinary work needs no grant.
struct everyday_needs {
    /// A name in the private folder, and the cache that it leads to. One that does not exist yet is made, and
    /// linked, when the program makes that name.
    std::vector<std::pair<fs::path, fs::path>> links{};
    fs::path cache{};              ///< Writable, and kept between runs.
    fs::path sibling_servers{};    ///< If set, the runs that share this folder reach each other's servers.
    std::vector<fs::path> tools{}; ///< Readable.
    fs::path entry{};              ///< The file that is run. A global package may read its own settings.
    std::vector<fs::path> linked_packages{}; ///< Readable, without their credentials.
    /// What a manager reads in the place of the user's own settings.
    std::function<std::string(bool has_network)> users_settings = [](bool) { return std::string(); };
    /// The working directory is no project's. Of what it holds, only the folders that the run makes are open.
    bool is_outside_project = false;
};

struct request {
    profile chosen;
    grants granted{};
    fs::path project{};
    fs::path package{}; ///< For an install script, the folder that it may write.
    std::function<manager_layout()> find_layout = [] { return manager_layout(); };
    bool watches_reads = false;
    bool removes_links_out = false;
    bool is_in_clone = false; ///< The package's folder is about to be deleted, so no path in it is protected.
    bool refuses_links = false;   ///< Fail if a path in the request has become a link since it was checked.
    bool gives_hints = false;     ///< On stderr, while the program runs.
    std::vector<fs::path> logs{}; ///< cruft's own files, which the program must not write.
    std::optional<everyday_needs> everyday{};
    bool refuses_installs = false; ///< Nothing could judge them in the sandbox.
    /// Whether a command line, started in that folder, is one.
    std::function<bool(const fs::path&, const strings&)> is_install{};

    bool may_set_up_hooks() const {
        return std::ranges::any_of(granted.write, [&](const fs::path& path) {
            return is_config_of_repository_around(path, project);
        });
    }
    bool is_outside_project() const { return everyday && everyday->is_outside_project; }
};

} // namespace cruft::sandbox
