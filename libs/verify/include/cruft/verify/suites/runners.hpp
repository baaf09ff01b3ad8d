#pragma once

#include <cruft/manager_traits/traits.hpp>
#include <cruft/runs/config.hpp>
#include <cruft/runs/run.hpp>
#include <cruft/scan/language.hpp>
#include <cruft/verify/suites/manager.hpp>
#include <cruft/verify/suites/projects.hpp>

// Which test suites a folder has, and how each is started. Nothing is run to find out.
namespace cruft::verify {

using runs::runner;

struct suite {
    std::string name;
    strings command;
    std::optional<std::string> obstacle{}; ///< Why it must not or cannot be run.

    fs::path folder{}; ///< Relative to the target; empty for the target itself.

    bool is_go() const { return command.front() == "go"; }
    bool is_python() const { return is_one_of(command.front(), {"pytest", "python", "python3"}); }
    bool is_javascript() const { return !is_go() && !is_python(); }
};

inline strings allowed_programs() {
    strings names{"node", std::string(manager_traits::default_manager().tool_runner)};
    for (const auto* each : managers::all())
        if (each->as_review_support() != nullptr)
            add_once(names, std::string(each->name()));
    names.insert(names.end(), {"vitest", "jest", "pytest", "python3", "python", "go"});
    return names;
}

inline std::optional<std::string> objection_to(const strings& command) {
    if (!includes(allowed_programs(), command.front()))
        return concat('"', command.front(),
                      "\" is not among the programs that may run tests: ", join(allowed_programs(), ", "));
    for (const auto& word : command)
        if (word.find_first_of(std::string_view(";&|<>`$\n\r\0", 10)) != std::string::npos)
            return concat("the argument \"", word, "\" is meant for a shell, and none is used");
    return std::nullopt;
}

inline suite suite_of(const packages::manager& used_manager) {
    const std::string name(used_manager.name());
    const auto own = used_manager.as_review_support()->test_command();
    return {name, own.empty() ? strings{name, "test"} : own};
}

inline suite suite_of(runner which) {
    const std::string name(name_of(which));
    switch (which) {
    case runner::vitest:
        return {name, {name, "run"}};
    case runner::jest:
        return {name, {name, "--ci"}};
    case runner::node:
        return {name, {name, "--test"}};
    case runner::pytest:
        return {name, {name, "--verbosity=0", "-p", "no:cacheprovider"}};
    case runner::go:
        return {name, {name, "test", "-v", "-count=1", "./..."}};
    default:
        return {name, {name, "test"}}; // A package manager.
    }
}

/// `files` are relative to `base`.
class suite_finder {
public:
    suite_finder(const fs::path& base, const fs::path& folder, const strings& files)
        : base_(base), folder_(folder), files_(files) {}

    std::vector<suite> find(const runs::config& settings) const {
        if (const auto& command = settings.forced_command)
            return {
                {settings.forced_runner ? std::string(name_of(*settings.forced_runner)) : command->front(),
                 *command, objection_to(*command)}};
        if (settings.forced_runner)
            return {suite_of(*settings.forced_runner)};
        std::vector<suite> found;
        const auto add = [&](suite each, const fs::path& folder) {
            each.folder = folder == folder_ ? fs::path() : folder.lexically_relative(folder_);
            found.push_back(std::move(each));
        };
        auto packages = javascript_projects(base_, folder_, files_);
        if (packages.empty())
            packages.insert(folder_);
        for (const auto& folder : packages) {
            try {
                if (auto javascript = suite_finder(base_, folder, files_).find_javascript())
                    add(std::move(*javascript), folder);
            } catch (const error& problem) {
                auto unreadable = suite_of(*managers::all().front());
                unreadable.obstacle = problem.what();
                add(unreadable, folder);
            }
        }
        if (has("pytest.ini") || has("conftest.py") || mentions("pyproject.toml", "[tool.pytest") ||
            mentions("setup.cfg", "[tool:pytest]") || mentions("tox.ini", "[pytest]") ||
            any_file([](std::string_view, std::string_view name) {
                return name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"));
            }))
            found.push_back(suite_of(runner::pytest));
        for (const auto& folder : folders_with("go.mod", base_, folder_, files_))
            add(suite_of(runner::go), folder);
        return found;
    }

    runs::capability_map capabilities(const std::vector<suite>& suites) const {
        runs::capability_map map;
        for (const auto& path : files_)
            if (const auto found = scan::language_of(path))
                add_once(
                    map.languages,
                    std::string(name_of(found == scan::language::tsx ? scan::language::typescript : *found)));
        std::ranges::sort(map.languages);
        for (const auto& each : suites)
            map.test_runners.push_back(each.name);
        try {
            if (has("package.json"))
                map.package_manager = manager_of(folder_, base_).name();
        } catch (const error&) {
            return map; // Its suite says what is wrong with the manifest.
        }
        return map;
    }

private:
    bool has(const char* name) const { return is_file(folder_ / name); }
    bool mentions(const char* name, std::string_view text) const {
        return has(name) && contains(read_head(folder_ / name, 1U << 20), text);
    }

    template <class Predicate>
    bool any_file(Predicate holds) const {
        return std::ranges::any_of(
            files_, [&](const std::string& path) { return holds(path, after_last(path, "/")); });
    }

    std::optional<suite> find_javascript() const {
        const auto manifest = packages::load_manifest(folder_).value_or(packages::manifest());
        if (const auto script = manifest.scripts.find("test");
            script != manifest.scripts.end() && !contains(script->second, "no test specified"))
            return suite_of(manager_of(folder_, base_));
        for (const auto which : {runner::vitest, runner::jest}) {
            const auto is_its_config = [&](const fs::path& entry) {
                return entry.filename().native().starts_with(concat(name_of(which), ".config."));
            };
            if (std::ranges::any_of(manifest.dependencies,
                                    [&](const auto& each) { return each.wanted.name == name_of(which); }) ||
                std::ranges::any_of(entries_of(folder_), is_its_config))
                return suite_of(which);
        }
        const auto& used_manager = manager_of(folder_, base_);
        if (const auto command = used_manager.as_review_support()->workspace_tests(folder_, manifest))
            return suite{std::string(used_manager.name()), *command};
        const auto uses_node_test = [&](const std::string& path, std::string_view) {
            return contains(path, "test") && is_within(base_ / path, folder_) &&
                   family_of(scan::language_of(path).value_or(scan::language::go)) ==
                       scan::language::javascript &&
                   contains(read_head(base_ / path, 8192), "node:test");
        };
        return any_file(uses_node_test) ? std::optional(suite_of(runner::node)) : std::nullopt;
    }

    const fs::path& base_;
    const fs::path& folder_;
    const strings& files_;
};

} // namespace cruft::verify
