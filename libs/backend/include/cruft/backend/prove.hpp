#pragma once

#include <cruft/backend/index.hpp>
#include <cruft/backend/job.hpp>
#include <cruft/core/clock.hpp>
#include <cruft/evidence/wrapped_run.hpp>

// Running both backends in the sandbox, and comparing them.
namespace cruft::backend {

namespace detail {

struct trial {
    std::array<std::string, 2> streams; ///< Their hashes.
    int status;
    std::optional<std::string> flaw; ///< Why it says nothing about a run outside the sandbox.
};

/// The project is read-only: nothing happens to it twice, and the second run meets what the first did.
inline trial try_out(const job& task, const process::launch& target, std::chrono::milliseconds timeout,
                     const process::cancellation& stop) {
    std::array<sha256, 2> hashes;
    const auto ran = evidence::run_wrapped(
        {"--sandbox=workspace", "--read-only", "--explain", concat("--project=", task.root)}, target,
        {timeout, 4096, 0, &stop,
         [&](int stream, std::string_view piece) { hashes.at(stream - 1).add(piece); }});
    const auto& ended = ran.printed.ended;
    if (ended.how == process::outcome::ending::refused)
        throw error(failure::no_sandbox, ended.cause_text());
    trial result{{hashes[0].hex(), hashes[1].hex()}, ended.shell_status()};
    if (ended.how != process::outcome::ending::exited)
        result.flaw =
            ended.how == process::outcome::ending::timed_out ? "timed out" : "did not exit by itself";
    for (const auto& denial : ran.seen.denied) {
        // Runtimes look for their settings in many places; code that is loaded from outside is another
        // matter.
        const auto name = after_last(denial.target, "/");
        const bool is_code = is_one_of(after_last(name, "."),
                                       {"js", "cjs", "mjs", "jsx", "ts", "tsx", "json", "node", "wasm"}) &&
                             !name.ends_with("config.json");
        if (denial.kind != sandbox::access::read || is_code)
            result.flaw = concat("was denied ", name_of(denial.kind), ' ', denial.target);
    }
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
    const auto node = detail::try_out(task, task.on_node(true), timeout, stop);
    const sources before(task.root, runtime, outputs);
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
