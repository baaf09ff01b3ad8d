#pragma once

#include <cruft/process/launch.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/sandbox/fence.hpp>
#include <cruft/sandbox/flags.hpp>
#include <cruft/sandbox/plan/request.hpp>

#include <chrono>

// How every other tool gets a sandbox. Only cruft-wrap sets one up, and only this file turns a `request` into
// its arguments. Read `through_wrap` first.
namespace cruft::sandbox {

struct wrap_options {
    std::optional<request> sandbox{}; ///< Without a project, cruft-wrap takes the one that it is started in.
    std::optional<fs::path> audit_log{};
    std::optional<std::chrono::milliseconds> timeout{};
};

namespace detail {

class argument_list {
public:
    void add(const option& which, const auto& value) {
        words.push_back(concat("--", which.name, '=', value));
    }

    void add_each(const option& which, const auto& values) {
        for (const auto& value : values)
            add(which, value);
    }

    void add_if(bool is_set, const option& which) {
        if (is_set)
            words.push_back(concat("--", which.name));
    }

    strings words;
};

inline void add_grants(argument_list& list, const grants& granted) {
    using namespace flags;
    list.add_each(allow_read_option, granted.read);
    list.add_each(allow_write_option, granted.write);
    list.add_each(deny_read_option, granted.hidden);
    list.add_each(protect_option, granted.guarded);
    list.add_each(hide_logins_option, granted.redacted);
    list.add_if(granted.hides_credentials, hide_credentials_option);
    list.add_each(allow_listen_option, granted.listen);
    list.add_each(allow_env_option, granted.variables);
    for (const auto& host : granted.hosts) {
        if (host == destination::every_public_host())
            list.add_if(true, allow_public_option);
        else
            list.add(allow_host_option, host.text());
    }
    for (const auto& [shown, real] : granted.substitutes)
        list.add(substitute_option, concat(shown, '=', real));
    list.add_if(granted.open_network, allow_network_option);
    list.add_if(granted.lists_everything, allow_listing_option);
    list.add_if(granted.is_read_only, read_only_option);
    list.add_if(granted.limits_reads, limit_reads_option);
    list.add_if(granted.allows_new_settings, new_settings_option);
    list.add_if(granted.hides_env_files, hide_env_option);
}

} // namespace detail

inline strings arguments_for(const wrap_options& options) {
    using namespace flags;
    detail::argument_list list;
    list.add_if(true, quiet_option);
    if (options.audit_log)
        list.add(log_option, *options.audit_log);
    if (options.timeout)
        list.add(timeout_option, options.timeout->count());
    if (const auto& asked = options.sandbox) {
        list.add(sandbox_option, name_of(asked->chosen));
        if (!asked->project.empty())
            list.add(project_option, asked->project);
        list.add_if(asked->watches_reads, explain_option);
        list.add_if(asked->removes_links_out, remove_links_option);
        list.add_if(asked->refuses_links, no_links_option);
        list.add_if(asked->is_in_clone, clone_option);
        list.add_if(asked->refuses_installs, refuse_installs_option);
        detail::add_grants(list, asked->granted);
    }
    return std::move(list.words);
}

/// The same command as `locked` runs it, with the lasting grants of the command or script `name`.
inline process::launch as_under_locked(process::launch command, const option& kind = flags::command_option,
                                       const std::string& name = {}, const grants& granted = {}) {
    detail::argument_list list{{"cruft-wrap", "locked"}};
    if (!name.empty())
        list.add(kind, name);
    detail::add_grants(list, granted);
    list.words.insert(list.words.end(), {"--", command.program.native()});
    list.words.insert(list.words.end(), command.argv.begin() + 1, command.argv.end());
    command.program = process::sibling("cruft-wrap");
    command.argv = std::move(list.words);
    return command;
}

/// The same command of a package manager, which can write only inside the fence. `gate` is the private folder
/// of its script shell, if it has one. `refusals` gets each path that it was refused, with a NUL after it.
inline process::launch behind_fence(const fence& rules, const std::optional<fs::path>& gate,
                                    const fs::path& refusals, process::launch command) {
    detail::argument_list list{{"cruft-wrap", "fence"}};
    list.add_each(flags::project_option, rules.projects);
    list.add_each(flags::allow_write_option, rules.writable);
    list.add_each(flags::protect_option, rules.closed);
    list.add(flags::refusals_option, refusals);
    if (gate)
        list.add(flags::gate_option, *gate);
    list.words.insert(list.words.end(), {"--", command.program.native()});
    list.words.insert(list.words.end(), command.argv.begin(), command.argv.end());
    command.program = process::sibling("cruft-wrap");
    command.argv = std::move(list.words);
    return command;
}

/// The same command, behind cruft-wrap.
inline process::launch through_wrap(const wrap_options& options, process::launch command) {
    auto argv = arguments_for(options);
    argv.insert(argv.begin(), "cruft-wrap");
    argv.insert(argv.end(), {"--", command.program.native()});
    argv.insert(argv.end(), command.argv.begin() + 1, command.argv.end());
    command.program = process::sibling("cruft-wrap");
    command.argv = std::move(argv);
    return command;
}

} // namespace cruft::sandbox
