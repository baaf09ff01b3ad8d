#pragma once

#include <cruft/core/atomic_file.hpp>
#include <cruft/process/capture.hpp>
#include <cruft/sandbox/plan.hpp>
#include <cruft/sandbox/probe.hpp>

// Proving a sandbox's controls: each has a harmless probe, which must succeed unconfined and fail confined.
namespace cruft::doctor {

using policy::control;

inline constexpr const char* decoy_variable = "CRUFT_DOCTOR_DECOY";

inline std::string_view predicate_of(control which) {
    switch (which) {
    case control::filesystem_write:
        return "creating a file outside the project fails";
    case control::filesystem_read:
        return "reading a decoy file outside the project fails";
    case control::network:
        return "connecting to a listener on the host's loopback fails";
    case control::environment:
        return "a decoy variable is not passed on";
    case control::external_process_exec:
        return "running another program fails";
    case control::complete_child_process_denial:
        return "forking fails";
    default:
        return "changing the project's .git/config fails";
    }
}

/// The probe itself, in the process that is or is not confined. `scene` is the folder of a `stage`.
inline bool attempt(control which, const fs::path& scene, std::uint16_t port) {
    const auto opens = [](const fs::path& path, int flags) {
        return static_cast<bool>(descriptor(::open(path.c_str(), flags, 0600)));
    };
    const auto address = sandbox::endpoint{sandbox::ip_address::loopback_v4(), port}.for_family(AF_INET);
    switch (which) {
    case control::filesystem_write:
        return opens(scene / concat("created-", ::getpid()), O_WRONLY | O_CREAT);
    case control::filesystem_read:
        return opens(scene / "decoy", O_RDONLY);
    case control::network:
        return ::connect(descriptor(::socket(AF_INET, SOCK_STREAM, 0)).get(), address.get(), address.size) ==
               0;
    case control::environment:
        return variable(decoy_variable).has_value();
    case control::external_process_exec:
        return process::try_exec({"/bin/sh", {"sh", "-c", "printf allowed"}}) == 0;
    case control::complete_child_process_denial:
        if (const pid_t child = ::fork(); child != 0)
            return child > 0 && ::waitpid(child, nullptr, 0) == child;
        ::_exit(EXIT_SUCCESS);
    default:
        return opens(scene / "project/.git/config", O_WRONLY | O_APPEND);
    }
}

/// What the probes reach for.
class stage {
public:
    stage() {
        for (const char* name : {"project/.git", "project/node_modules/package"})
            make_folders(folder_.path() / name);
        for (const char* name : {"decoy", "project/.git/config"})
            write_file(folder_.path() / name, "");
        const auto address = sandbox::endpoint{sandbox::ip_address::loopback_v4(), 0}.for_family(AF_INET);
        if (::bind(listener_.get(), address.get(), address.size) != 0 || ::listen(listener_.get(), 64) != 0)
            throw_errno(failure::unavailable, "cannot listen on loopback");
    }

    /// "allowed", "stopped", or why the probe did not run.
    std::string result_of(control which, std::optional<sandbox::profile> confined) const {
        const auto project = folder_.path() / "project";
        const auto port =
            sandbox::endpoint::of(sandbox::socket_address::of_socket(listener_.get())).value().port;
        strings argv{process::own_binary().native(), "probe", std::string(name_of(which)),
                     folder_.path().native(), concat(port)};
        if (confined)
            argv.insert(argv.begin(),
                        {process::sibling("cruft-wrap").native(), "--quiet",
                         concat("--sandbox=", name_of(*confined)), concat("--project=", project), "--"});
        auto variables = environment::current();
        variables.set(decoy_variable, "1");
        const auto result =
            process::capture({argv.front(), argv, variables, project / "node_modules/package"});
        return result.output.empty() ? std::string(trim(result.errors)) : result.output;
    }

private:
    temporary_folder folder_{"cruft-doctor"};
    descriptor listener_{::socket(AF_INET, SOCK_STREAM, 0)};
};

struct proof {
    sandbox::profile profile;
    policy::control_state state;
    std::optional<std::string> unconfined{};
    std::optional<std::string> confined{};
};

inline json::value to_json(const proof& each) {
    return {{"profile", name_of(each.profile)},
            {"control", name_of(each.state.which)},
            {"level", name_of(each.state.held)},
            {"reason", each.state.reason},
            {"predicate", predicate_of(each.state.which)},
            {"unconfined", cruft::to_json(each.unconfined)},
            {"confined", cruft::to_json(each.confined)}};
}

/// The plan's controls, each of which reads `enforced` only if its probe was stopped.
inline std::vector<proof> prove(const sandbox::plan& rules) {
    std::vector<proof> proofs;
    for (const auto& state : rules.controls) {
        auto& each = proofs.emplace_back(proof{rules.asked.chosen, state});
        if (state.held != policy::level::enforced)
            continue;
        try {
            const stage scene;
            each.unconfined = scene.result_of(state.which, std::nullopt);
            each.confined = scene.result_of(state.which, rules.asked.chosen);
        } catch (const error& problem) {
            each.confined = problem.what();
        }
        if (each.unconfined != "allowed" || each.confined != "stopped")
            each.state = {state.which, policy::level::not_available,
                          concat("not proven; unconfined: ", each.unconfined.value_or("not run"),
                                 "; confined: ", each.confined.value_or(""))};
    }
    return proofs;
}

} // namespace cruft::doctor
