#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/evidence/wrapped_run.hpp>
#include <cruft/runtime_choice/index.hpp>
#include <cruft/runtime_choice/job.hpp>
#include <cruft/sandbox/plan/request.hpp>

// Running both backends in the sandbox, and comparing them.
namespace cruft::runtime_choice {

namespace detail {

struct trial {
    std::array<std::string, 2> streams; ///< Their hashes.
    int status;
    std::optional<std::string> flaw; ///< Why it says nothing about a run outside the sandbox.
};

/// Runtimes look for their settings in every folder above a project, and into the system's.
inline bool is_runtimes_own_look(const sandbox::denial& denial) {
    const auto name = after_last(denial.target, "/");
    const auto is_named = [&](std::string_view start) {
        return without_prefix(name, ".").starts_with(start);
    };
    return denial.kind == sandbox::access::read &&
           (std::ranges::any_of(
                std::array{"tsconfig.json", "jsconfig.json", "bunfig.toml", "deno.json", "npmrc"},
                is_named) ||
            is_within_any(denial.target, {"/etc", "/proc", "/sys", "/dev", "/run"}));
}

/// The project is read-only: nothing happens to it twice, and the second run meets what the first did. Bun
/// behaves otherwise, and loads no .env, unless it can list the folders above.
inline trial try_out(const job& task, const process::launch& target, std::chrono::milliseconds timeout,
                     const process::cancellation& stop) {
    std::array<sha256, 2> hashes;
    const sandbox::request confined{.chosen = sandbox::profile::workspace,
                                    .granted = {.lists_everything = true, .is_read_only = true},
                                    .project = task.root,
                                    .watches_reads = true};
    const auto ran = evidence::run_wrapped(confined, target,
                                           {timeout, 4096, 0, &stop, [&](int stream, std::string_view piece) {
                                                hashes.at(stream - 1).add(piece);
                                            }});
    const auto& ended = ran.printed.ended;
    if (ended.how == process::outcome::ending::refused)
        throw error(failure::no_sandbox, ended.cause_text());
    trial result{{hashes[0].hex(), hashes[1].hex()}, ended.shell_status()};
    if (ended.how != process::outcome::ending::exited)
        result.flaw =
            ended.how == process::outcome::ending::timed_out ? "timed out" : "did not exit by itself";
    for (const auto& denial : ran.seen.denied)
        if (!is_runtimes_own_look(denial))
            result.flaw = concat("was denied ", name_of(denial.kind), ' ', denial.target);
    return result;
}

inline std::optional<std::string> disagreement(const trial& node, const trial& other) {
    if (node.flaw || other.flaw)
        return concat("on ", node.flaw ? "Node" : "the runtime", " it ",
                      node.flaw ? *node.flaw : *other.flaw);
    if (node.status != other.status)
        return concat("the exit status is ", node.status, " on Node and ", other.status, " on the runtime");
    if (node.streams != other.streams)
        return concat(node.streams[0] != other.streams[0] ? "stdout" : "stderr", " differs");
    return std::nullopt;
}

} // namespace detail

/// Gives why it is not proven, or records that it is.
inline std::optional<std::string> prove(const job& task, const fs::path& runtime,
                                        std::vector<fs::path> outputs, std::chrono::milliseconds timeout,
                                        const process::cancellation& stop) {
    const index known;
    try {
        known.read();
    } catch (const error& problem) {
        throw error(problem.kind(), problem.what(), "; remove that file to start afresh");
    }
    outputs.push_back(known.path);
    const sources before(task.root, runtime, outputs);
    const auto node = detail::try_out(task, task.on_node(true), timeout, stop);
    const proof attempt{
        task.label(),  task.invocation_hash(), before.hash_of_project(), before.hash_of_runtime(),
        before.stamps, format_instant(now())};
    auto objection =
        detail::disagreement(node, detail::try_out(task, task.on_runtime(runtime), timeout, stop));
    if (sources(task.root, runtime, outputs).stamps != before.stamps)
        objection = "a file changed meanwhile";
    known.record(attempt, !objection);
    return objection;
}

} // namespace cruft::runtime_choice
