#pragma once

#include <cruft/backend/index.hpp>
#include <cruft/backend/job.hpp>
#include <cruft/core/clock.hpp>
#include <cruft/evidence/wrapped_run.hpp>
#include <cruft/sandbox/request.hpp>

// Running both backends in the sandbox, and comparing them.
namespace cruft::backend {

namespace detail {

struct trial {
    std::array<std::string, 2> streams; ///< Their hashes.
    int status;
    std::optional<std::string> flaw; ///< Why it says nothing about a run outside the sandbox.
};

/// Runtimes look for their settings in every folder above a project, and into the system's.
inline bool is_runtimes_own_look(const sandbox::denial& denial) {
    return denial.kind == sandbox::access::read &&
           (is_one_of(after_last(before(denial.target, ", by "), "/"),
                      {"tsconfig.json", "jsconfig.json", "bunfig.toml", ".bunfig.toml", "deno.json", "npmrc",
                       ".npmrc"}) ||
            is_within_any(denial.target, {"/etc", "/proc", "/sys", "/dev", "/run"}));
}

/// The project is read-only: nothing happens to it twice, and the second run meets what the first did. Bun
/// behaves otherwise, and loads no .env, unless it can list the folders above.
inline trial try_out(const job& task, const process::launch& target, std::chrono::milliseconds timeout,
                     const process::cancellation& stop) {
    std::array<sha256, 2> hashes;
    const auto ran =
        evidence::run_wrapped({"--sandbox=workspace", "--read-only", "--allow-listing", "--explain",
                               concat("--project=", task.root)},
                              target, {timeout, 4096, 0, &stop, [&](int stream, std::string_view piece) {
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

} // namespace cruft::backend
