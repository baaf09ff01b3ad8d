#pragma once

#include <cruft/inspect/reading/read_package.hpp>
#include <cruft/inspect/running/dependency_store.hpp>
#include <cruft/inspect/running/trial.hpp>

// Reading and running many packages at once, or taking their results from the cache. Read `examiner::examine`
// first.
namespace cruft::inspect {

/// A package whose files can be had.
struct specimen {
    release named{};
    archive_source archive{}; ///< Its hash is empty for a folder.
    fs::path local{};         ///< A folder or an archive on this machine.
    bool is_private = false;  ///< A release of its name in the registry is a stranger's.
    std::vector<wanted_dependency> dependencies{};
    packages::script_map listed_scripts{}; ///< By the registry.
    bool suits_this_machine = true;
    bool needs_run = true;

    std::optional<examination> reading{}, running{};
    std::string problem{};     ///< Why it was not read.
    std::string run_problem{}; ///< Why it was not run.

    behaviours all_found() const {
        behaviours all;
        for (const auto* part : {&running, &reading})
            if (*part)
                all.insert(all.end(), (*part)->found.begin(), (*part)->found.end());
        return all;
    }

    /// What is kept of it.
    static void fields(auto& self, auto field) {
        field("reading", self.reading);
        field("running", self.running);
    }
};

class examiner {
public:
    /// `on_progress` is called by one thread at a time.
    examiner(catalogue& known, archive_cache& archives, const process::cancellation& stop,
             std::function<void(std::string_view)> on_progress)
        : known_(known), archives_(archives), stop_(stop), on_progress_(std::move(on_progress)) {}

    void examine(std::vector<specimen*> all) {
        std::erase_if(all, [](specimen* each) { return !each->problem.empty() || recall(*each); });
        if (all.empty())
            return;
        on_progress_(concat("Fetching ", counted(all.size(), "release"), "..."));
        std::vector<archive_source> sources;
        for (const auto* each : all)
            if (each->local.empty())
                sources.push_back(each->archive);
        archives_.fetch(sources);
        if (!folder_)
            store_.emplace(folder_.emplace("cruft-ci").path() / "store");
        const auto dependencies = prepare_runs(all);
        make_folders(results_, 0700);
        prune_cache(results_);
        std::mutex turn;
        std::size_t started = 0;
        for_each_in_parallel(all.size(), [&](std::size_t index) {
            stop_.check();
            {
                const std::scoped_lock lock(turn);
                on_progress_(concat("Inspecting ", all[index]->named.label(), " (", ++started, " of ",
                                    all.size(), ")..."));
            }
            examine_one(*all[index], dependencies[index]);
        });
    }

private:
    static bool is_to_run(const specimen& each) {
        return each.needs_run && each.suits_this_machine && each.run_problem.empty();
    }

    static fs::path result_file(const specimen& each) {
        auto key = key_of(each.archive.integrity);
        if (!key.empty() && !each.listed_scripts.empty())
            key = sha256().field(key).field(json_line(to_json(each.listed_scripts))).hex();
        return key.empty() ? "" : inspection_cache("results") / concat(key, '-', rules_version, ".json");
    }

    /// True if nothing is left to do.
    static bool recall(specimen& each) {
        try {
            if (const auto file = result_file(each); is_file(file)) {
                read_into(read_json(file).object(), each);
                mark_as_used(file);
            }
        } catch (const error&) {
            each.reading = each.running = std::nullopt;
        }
        return each.reading && (each.running || !is_to_run(each));
    }

    /// A run is done again if it was cut short, or if it may be a dependency that raised the alarm.
    static void keep(specimen each) {
        const auto may_be_dependencys = [](const behaviour& found) { return found.level == alarm::always; };
        if (each.running &&
            (!each.running->gaps.empty() ||
             (!each.dependencies.empty() && std::ranges::any_of(each.running->found, may_be_dependencys))))
            each.running.reset();
        if (const auto file = result_file(each); !file.empty()) {
            // A file that a crash has cut is no JSON, and is passed over.
            const auto draft = file.parent_path() / fs::unique_path();
            write_scratch_file(draft, json_line(to_json(each)), 0600);
            fs::rename(draft, file);
        }
    }

    /// Gives the direct dependencies of each.
    std::vector<resolved_dependencies> prepare_runs(const std::vector<specimen*>& all) {
        std::vector<wanted_dependency> wanted;
        for (auto* each : all) {
            try {
                if (is_to_run(*each) && node_.empty())
                    node_ = find_node();
            } catch (const error& problem) {
                each->run_problem = problem.what();
            }
            if (is_to_run(*each))
                wanted.insert(wanted.end(), each->dependencies.begin(), each->dependencies.end());
        }
        known_.learn_dependencies(wanted);
        std::vector<std::set<release>> closures;
        std::set<release> needed;
        for (const auto* each : all) {
            closures.emplace_back();
            for (const auto& entry :
                 known_.closure_of(is_to_run(*each) ? each->dependencies : std::vector<wanted_dependency>()))
                closures.back().insert(*needed.insert(entry.first).first);
        }
        store_.value().add(needed, known_, archives_);
        std::vector<resolved_dependencies> direct;
        for (std::size_t index = 0; index < all.size(); ++index) {
            direct.push_back(is_to_run(*all[index]) ? known_.resolve(all[index]->dependencies)
                                                    : resolved_dependencies());
            for (const auto& each : closures[index]) {
                std::ranges::copy(known_.dependencies_of(each).missing,
                                  std::back_inserter(direct.back().missing));
                if (!store_->problem_with(each).empty())
                    direct.back().missing.push_back(each.label());
            }
        }
        return direct;
    }

    package_files unpack_into(const specimen& each, const fs::path& folder) const {
        if (is_folder(each.local))
            return copy_package(each.local, folder);
        return unpack(each.local.empty() ? archives_.file_of(each.archive) : each.local, "its archive",
                      folder);
    }

    void examine_one(specimen& each, const resolved_dependencies& dependencies) const try {
        trial place(folder_.value().path(),
                    packages::is_package_name(each.named.name) ? each.named.name : "package");
        const auto files = unpack_into(each, place.package_folder());
        auto entries = entry_points_of(files);
        for (const auto& [event, command] : each.listed_scripts)
            if (std::ranges::count(entries.scripts, command, &install_script::command) == 0)
                entries.scripts.push_back({"", event, command, {"the registry's manifest"}});
        auto read = read_package(files, entries);
        each.reading = read.result;
        if (is_to_run(each)) {
            // A file in which reading has found nothing is not worth a place among hundreds.
            auto modules = entries.modules;
            std::ranges::copy_if(entries.matched_modules, std::back_inserter(modules),
                                 [&](const std::string& path) {
                                     return read.active_files.contains(path) && !lies_aside(path);
                                 });
            run(each, place, entries, modules, dependencies);
        }
        std::erase_if(place.loaded, [&](const std::string& path) {
            return read.files_read.contains(path) || !files.paths.contains(path);
        });
        if (!place.loaded.empty()) {
            const temporary_folder fresh("cruft-ci", folder_->path());
            each.reading = read_package(unpack_into(each, fresh.path()), entries, place.loaded).result;
        }
        keep(each);
    } catch (const error& problem) {
        if (problem.kind() == failure::cannot_write)
            throw;
        each.run_problem = each.problem = problem.what();
    }

    void run(specimen& each, trial& place, const entry_points& entries, const strings& modules,
             const resolved_dependencies& dependencies) const try {
        if (entries.scripts.empty() && entries.commands.empty() && modules.empty()) {
            each.running.emplace();
            return;
        }
        store_.value().link(dependencies, place.modules_folder(),
                            place.package_folder().lexically_relative(place.modules_folder()).native());
        if (!entries.scripts.empty())
            store_->link_commands(dependencies, place.modules_folder());
        each.running = place.run(entries, modules, {node_, store_->folder(), &stop_});
        if (!dependencies.missing.empty())
            each.running->gaps.push_back(
                concat("it ran without ", join_some(dependencies.missing), ", which could not be had"));
    } catch (const error& problem) {
        each.run_problem = problem.what();
    }

    catalogue& known_;
    archive_cache& archives_;
    const process::cancellation& stop_;
    std::function<void(std::string_view)> on_progress_;
    fs::path results_ = inspection_cache("results");
    fs::path node_;
    std::optional<temporary_folder> folder_;
    std::optional<dependency_store> store_;
};

} // namespace cruft::inspect
