#pragma once

#include <cruft/sandbox/flags.hpp>
#include <cruft/sandbox/plan/request.hpp>
#include <cruft/sandbox/report/denial.hpp>

// One option of a lasting grant.
namespace cruft::locked {

enum class allowance_kind {
    host,
    public_hosts,
    network,
    listen,
    read,
    write,
    listing,
    env,
    new_settings,
    hide_env_files
};

/// In the order of `allowance_kind`.
inline constexpr std::array allowance_options{
    sandbox::flags::allow_host_option,    sandbox::flags::allow_public_option,
    sandbox::flags::allow_network_option, sandbox::flags::allow_listen_option,
    sandbox::flags::allow_read_option,    sandbox::flags::allow_write_option,
    sandbox::flags::allow_listing_option, sandbox::flags::allow_env_option,
    sandbox::flags::new_settings_option,  sandbox::flags::hide_env_option};

struct allowance {
    allowance_kind kind = allowance_kind::host;
    /// A path is absolute, or starts with `~/`, or is relative to the project. With a final slash it is a
    /// folder, which is made if it is missing.
    std::string value{};

    bool operator==(const allowance&) const = default;

    const option& flag() const { return allowance_options.at(static_cast<std::size_t>(kind)); }
    bool is_path() const { return kind == allowance_kind::read || kind == allowance_kind::write; }
    bool is_way_out() const { return kind <= allowance_kind::listen; }
    std::string text() const { return concat("--", flag().name, value.empty() ? "" : "=", value); }
    std::string as_typed() const { return sandbox::remedy{std::string(flag().name), value}.text(); }

    fs::path path_in(const fs::path& project) const {
        return value.starts_with("~/") ? normal_path(value.substr(2), real_home())
                                       : normal_path(value, project);
    }

    /// From `--NAME` or `--NAME=VALUE`.
    static allowance parse(const std::string& text) {
        const auto* const known =
            std::ranges::find(allowance_options, without_prefix(before(text, "="), "--"), &option::name);
        if (!text.starts_with("--") || includes(text, '\0') || known == allowance_options.end() ||
            known->value.empty() != after(text, "=").empty())
            throw error(failure::usage, '"', text,
                        "\" is no option of a grant; write one as in --allow-host=example.com");
        allowance found{static_cast<allowance_kind>(known - allowance_options.begin()),
                        std::string(after(text, "="))};
        if (sandbox::grants tried; !found.is_path())
            found.add_to(tried, {});
        return found;
    }

    /// With its links resolved, and in the shortest of the three forms.
    allowance settled_in(const fs::path& project, const fs::path& base) const {
        if (!is_path())
            return *this;
        const auto path = normal_path(fs::weakly_canonical(path_in(base)));
        auto spelt = path.native();
        const bool is_of_repository = sandbox::is_config_of_repository_around(path, project);
        if (!project.empty() && (is_within(path, project) || is_of_repository))
            spelt = path.lexically_relative(project).native();
        else if (is_within(path, real_home()) && path != real_home())
            spelt = concat("~/", path.lexically_relative(real_home()));
        return {
            kind,
            concat(spelt, kind == allowance_kind::write && value.ends_with('/') && spelt != "/" ? "/" : "")};
    }

    void add_to(sandbox::grants& granted, const fs::path& project) const {
        using enum allowance_kind;
        if (is_path())
            add_path_to(granted, project);
        else if (kind == host || kind == public_hosts)
            granted.hosts.push_back(kind == host ? sandbox::host_rule(value)
                                                 : sandbox::destination::every_public_host());
        else if (kind == listen)
            granted.listen.push_back(sandbox::port_rule(value));
        else if (kind == env)
            granted.variables.push_back(sandbox::variable_rule(value));
        granted.open_network |= kind == network;
        granted.lists_everything |= kind == listing;
        granted.allows_new_settings |= kind == new_settings;
        granted.hides_env_files |= kind == hide_env_files;
    }

private:
    /// Confined code may have put a link there since the grant was given.
    void add_path_to(sandbox::grants& granted, const fs::path& project) const {
        const auto path = path_in(project);
        boost::system::error_code unreachable;
        if (normal_path(fs::weakly_canonical(path, unreachable), "/") != path || is_link(path))
            return;
        if (value.ends_with('/') && kind == allowance_kind::write)
            fs::create_directories(path, unreachable);
        if (status_of(path) || is_within(path, project) ||
            sandbox::is_config_of_repository_around(path, project))
            (kind == allowance_kind::read ? granted.read : granted.write).push_back(path);
    }
};

} // namespace cruft::locked
