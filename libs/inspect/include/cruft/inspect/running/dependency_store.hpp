#pragma once

#include <cruft/core/text/quote.hpp>
#include <cruft/core/thread_pool.hpp>
#include <cruft/inspect/archive/entry_points.hpp>
#include <cruft/inspect/running/decoys.hpp>
#include <cruft/inspect/sources/catalogue.hpp>

// The dependencies of the packages that are run, each unpacked once. As in pnpm's layout, each has a folder
// in which links lead to its own dependencies. None of their install scripts runs.
namespace cruft::inspect {

class dependency_store {
public:
    explicit dependency_store(const fs::path& folder) : folder_(folder) { make_folders(folder); }

    const fs::path& folder() const { return folder_; }

    /// One that cannot be had is left out, and `problem_with` then says why.
    void add(const std::set<release>& wanted, catalogue& known, archive_cache& archives) {
        std::vector<release> added;
        std::vector<archive_source> sources;
        for (const auto& each : wanted)
            if (entries_.try_emplace(each, entry{folder_ / concat(entries_.size(), "/node_modules")})
                    .second) {
                added.push_back(each);
                sources.push_back(known.archive_of(each));
            }
        archives.fetch(sources);
        for_each_in_parallel(added.size(), [&](std::size_t index) {
            auto& own = entries_.at(added[index]);
            try {
                own.commands =
                    entry_points_of(unpack(archives.file_of(sources[index]), added[index].label(),
                                           own.modules / added[index].name, unpacking::for_running))
                        .commands;
            } catch (const error& problem) {
                own.problem = problem.what();
            }
        });
        for (const auto& each : added)
            link(known.dependencies_of(each), entries_.at(each).modules, each.name);
    }

    std::string problem_with(const release& each) const { return entries_.at(each).problem; }

    /// `own_name` is that of the package that lies in `modules` itself.
    void link(const resolved_dependencies& dependencies, const fs::path& modules,
              const std::string& own_name) const {
        for (const auto& [name, target] : dependencies.found)
            if (name != own_name && entries_.contains(target) && packages::is_package_name(name)) {
                make_folders((modules / name).parent_path());
                fs::create_symlink(entries_.at(target).modules / target.name, modules / name);
            }
    }

    /// As an install script finds them on its PATH.
    void link_commands(const resolved_dependencies& dependencies, const fs::path& modules) const {
        for (const auto& [name, target] : dependencies.found)
            for (const auto& [command, file] : entries_.at(target).commands)
                if (const auto place = modules / ".bin" / command;
                    is_made_of(command, "._-") && !link_status_of(place) && command != "node")
                    write_scratch_file(
                        place,
                        concat("#!/bin/sh\nexec node ",
                               sh_quote((entries_.at(target).modules / target.name / file).native()),
                               " \"$@\"\n"),
                        0755);
    }

private:
    struct entry {
        fs::path modules;
        std::map<std::string, std::string> commands{};
        std::string problem{};
    };

    fs::path folder_;
    std::map<release, entry> entries_;
};

} // namespace cruft::inspect
