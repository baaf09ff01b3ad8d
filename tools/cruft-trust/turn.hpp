#pragma once

#include <cruft/packages/project.hpp>
#include <cruft/sandbox/protection/manifest_turn.hpp>
#include <cruft/sandbox/protection/shared_baseline.hpp>

#include <list>

// What a manager that works outside the sandbox needs of the runs that may write its manifests.
namespace cruft::trust_tool {

/// No approval may be read before it.
inline void take_turn(sandbox::manifest_turn& turn, const fs::path& root, std::vector<fs::path> more = {}) {
    more.push_back(fs::current_path());
    more.push_back(root);
    if (!turn.take_to_obey(more))
        throw error(
            failure::blocked, "a confined program that is still running has a package.json of ", root,
            " or around it open for writing, or has made a change there that cruft will undo. End it, "
            "and try again");
}

/// Has each script compare the manifests with their present text, so that `postpack` may put back what
/// `prepack` has taken out.
class held_baselines {
public:
    explicit held_baselines(const fs::path& root) {
        try {
            for (const auto& each : packages::load_project(root).members) {
                const auto manifest = normal_path(root / each.folder / "package.json");
                held_.emplace_back(manifest, read_if_present(manifest));
            }
        } catch (const error&) {
            return; // The other scripts then have only their own word for the earlier text.
        }
    }
    held_baselines(const held_baselines&) = delete;
    held_baselines& operator=(const held_baselines&) = delete;

    ~held_baselines() {
        try {
            for (auto& each : held_)
                each.leave();
        } catch (const std::exception&) {
            return; // The next run finds them abandoned.
        }
    }

private:
    std::list<sandbox::shared_baseline> held_;
};

} // namespace cruft::trust_tool
