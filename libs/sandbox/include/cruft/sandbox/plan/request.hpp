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

    bool needs_mounts() const { return !hidden.empty() || !substitutes.empty(); }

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
};

} // namespace cruft::sandbox
