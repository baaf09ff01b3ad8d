#pragma once

#include <cruft/sandbox/protection/scope.hpp>

namespace cruft::sandbox {

/// The commands in node_modules/.bin, and the files that they lead to. A hook or an editor starts these by
/// their paths, and only their first line sends them through the shim for Node.
class installed_commands {
public:
    installed_commands(const fs::path& project, std::vector<fs::path> workspaces) {
        workspaces.push_back(project);
        for (const auto& package : workspaces) {
            const auto folder = package / "node_modules/.bin";
            kept_.push_back(folder);
            // A workspace's own command is the project's code, which a build writes.
            // One whose file has been removed still counts, or a later run could write that anew.
            boost::system::error_code in_a_loop;
            for (const auto& command : visible_entries_of(folder))
                if (const auto file = fs::weakly_canonical(
                        is_link(command) ? folder / fs::read_symlink(command) : command, in_a_loop);
                    contains(file.native(), "/node_modules/"))
                    kept_.push_back(file);
        }
    }

    static bool may_concern(const fs::path& path) { return contains(path.native(), "/node_modules"); }

    std::optional<fs::path> guard_of(const fs::path& path, change kind) const {
        if (kind == change::remove || kind == change::set_attributes || kind == change::make_folder)
            return std::nullopt;
        const auto found = std::ranges::find_if(kept_, [&](const fs::path& each) {
            return is_within(path, each) || (brings_contents(kind) && is_within(each, path));
        });
        return found == kept_.end() ? std::nullopt : std::optional(*found);
    }

private:
    std::vector<fs::path> kept_;
};

} // namespace cruft::sandbox
