#pragma once

#include <cruft/runtime_choice/index.hpp>
#include <cruft/runtime_choice/job.hpp>

namespace cruft::runtime_choice {

struct choice {
    engine chosen;
    std::string reason;
    std::optional<std::string> evidence{};
};

/// The other runtime only on evidence that matches exactly. Whatever goes wrong means Node.
inline choice choose_by_evidence(const job& task, std::vector<fs::path> outputs) try {
    const auto runtime = configured_runtime();
    if (!runtime)
        return {engine::node, why_no_runtime()};
    const index known;
    auto proofs = known.read();
    const auto keep = [&](std::string proof::*part, const std::string& value) {
        std::erase_if(proofs, [&](const proof& each) { return each.*part != value; });
        return !proofs.empty();
    };
    if (!keep(&proof::invocation, task.invocation_hash()))
        return {engine::node,
                "there is no evidence for this target with these arguments; --prove makes some"};
    outputs.push_back(known.path);
    const sources now(task.root, *runtime, outputs);
    if (std::ranges::count(proofs, now.stamps, &proof::stamps) != 0)
        keep(&proof::stamps, now.stamps);
    else if (!keep(&proof::runtime, now.hash_of_runtime()))
        return {engine::node, "the evidence is for another runtime binary"};
    else if (!keep(&proof::project, now.hash_of_project()))
        return {engine::node, "the project's files have changed since it was proven"};
    return {engine::cruft, concat(*runtime, " agreed with Node on exactly this at ", proofs.back().proven_at),
            proofs.back().project};
} catch (const std::exception& problem) {
    return {engine::node, concat("the evidence cannot be used: ", problem.what())};
}

} // namespace cruft::runtime_choice
