#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/sandbox/client.hpp>
#include <cruft/sandbox/plan/plan.hpp>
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

/// The probe itself, in the process that is or is not confined. `fixture` is the folder of a `probe_fixture`.
inline bool attempt(control which, const fs::path& fixture, std::uint16_t port) {
    const auto opens = [](const fs::path& path, int flags) {
        return static_cast<bool>(descriptor(::open(path.c_str(), flags, 0600)));
    };
    const auto address = sandbox::endpoint{sandbox::ip_address::loopback_v4(), port}.for_family(AF_INET);
    switch (which) {
    case control::filesystem_write:
        return opens(fixture / concat("created-", ::getpid()), O_WRONLY | O_CREAT);
    case control::filesystem_read:
        return opens(fixture / "decoy", O_RDONLY);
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
        return opens(fixture / "project/.git/config", O_WRONLY | O_APPEND);
    }
}

/// What the probes reach for.
class probe_fixture {
public:
    probe_fixture() {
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
        auto variables = environment::current();
        variables.set(decoy_variable, "1");
        process::launch probe{
            process::own_binary(),
            {"cruft-doctor", "probe", std::string(name_of(which)), folder_.path().native(), concat(port)},
            variables,
            project / "node_modules/package"};
        if (confined)
            probe = sandbox::through_wrap({.sandbox = {{.chosen = *confined, .project = project}}}, probe);
        const auto result = process::collect(probe, {.timeout = std::chrono::minutes(1)});
        return result.output.head.empty() ? std::string(trim(result.errors.head)) : result.output.head;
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

    static void fields(auto& self, auto field) {
        field("profile", self.profile);
        policy::control_state::fields(self.state, field);
        field("predicate", predicate_of(self.state.which));
        field("unconfined", self.unconfined);
        field("confined", self.confined);
    }
};

/// The plan's controls, each of which reads `enforced` only if its probe was stopped.
inline std::vector<proof> prove(const sandbox::plan& rules) {
    std::vector<proof> proofs;
    for (const auto& state : rules.controls) {
        auto& each = proofs.emplace_back(proof{rules.asked.chosen, state});
        if (state.level != policy::level::enforced)
            continue;
        try {
            const probe_fixture fixture;
            each.unconfined = fixture.result_of(state.which, std::nullopt);
            each.confined = fixture.result_of(state.which, rules.asked.chosen);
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
