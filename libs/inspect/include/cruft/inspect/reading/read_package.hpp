#pragma once

#include <cruft/core/thread_pool.hpp>
#include <cruft/inspect/archive/entry_points.hpp>
#include <cruft/inspect/reading/combine.hpp>

#include <mutex>

// Reading a whole package: first what its scripts, entry points and commands load, whatever the files'
// endings, and then its other JavaScript, which a program can load by its path. Read `read_package` first.
namespace cruft::inspect {

inline constexpr off_t max_source_bytes = off_t{64} << 20;

struct package_reading {
    examination result{};
    std::set<std::string> files_read{};
    std::set<std::string> active_files{}; ///< Those in which anything was found.
};

/// Tests and examples do much that the package itself never does.
inline bool lies_aside(std::string_view path) {
    return contains_any(after_last(path, "/"), {".test.", ".spec.", ".config."}) ||
           std::ranges::any_of(split(path, '/'), [](std::string_view step) {
               return is_one_of(before(step, "."),
                                {"test", "tests", "__tests__", "spec", "fixtures", "__fixtures__", "example",
                                 "examples", "demo", "doc", "docs", "bench", "benchmark", "benchmarks",
                                 "coverage", "scripts", "gulpfile", "Gruntfile"});
           });
}

namespace detail {

class package_reader {
public:
    package_reader(const package_files& files, const entry_points& entries)
        : files_(files), entries_(entries) {}

    package_reading run(const strings& also_loaded) && {
        describe_archive();
        strings started;
        for (const auto& script : entries_.scripts)
            read_script(script, started);
        follow(started, occasion::install);
        follow(entries_.modules, occasion::import);
        follow(also_loaded, occasion::import);
        started.clear();
        for (const auto& command : entries_.commands)
            started.push_back(command.second);
        follow(started, occasion::command);
        strings others;
        std::ranges::copy_if(files_.paths, std::back_inserter(others), [](const std::string& path) {
            return has_script_ending(path) && !lies_aside(path);
        });
        follow(others, occasion::elsewhere);
        return std::move(done_);
    }

private:
    struct file_reading {
        behaviours found{};
        strings loads{};
        std::string gap{};
    };

    void add(behaviour found) { add_behaviour(done_.result.found, std::move(found)); }

    void describe_archive() {
        if (!files_.links.empty())
            done_.result.gaps.push_back("links were left out: " + join_some(files_.links));
        for (const auto& path : files_.escaping)
            add({action::leaves_archive, path, alarm::always, occasion::install});
        for (const auto& path : files_.native)
            add({.what = action::has_native_file, .where = {path}});
        for (const auto& [wanted, level, line, is_optional_peer] : entries_.content.dependencies)
            if (const auto origin = packages::source_of(wanted.spec);
                origin == packages::source::git ||
                (origin == packages::source::tarball && packages::has_web_scheme(wanted.spec)))
                add({action::has_remote_dependency,
                     without_credentials(before(wanted.spec, "#")),
                     origin == packages::source::git ? alarm::if_new : alarm::always,
                     occasion::install,
                     false,
                     {"package.json", line}});
    }

    /// The files of the package that a command line names.
    void add_files_in(std::string_view line, const std::string& folder, strings& files) const {
        std::string plain(line);
        std::ranges::replace_if(
            plain, [](char c) { return includes(std::string_view(";&|()'\"=\n"), c); }, ' ');
        for (const auto word : split(plain, ' '))
            if (auto file = word.empty() || word == "." ? std::nullopt : resolve(word, folder))
                files.push_back(std::move(*file));
    }

    std::optional<std::string> resolve(std::string_view path, const std::string& folder) const {
        const auto inner = path.starts_with(package_folder) ? path_in_package("", trim(path.substr(1), "/"))
                                                            : path_in_package(folder, path);
        return inner.empty() ? std::nullopt : resolve_module(files_, inner);
    }

    void read_script(const install_script& script, strings& started) {
        add({action::has_install_script, concat(script.event, ": ", script.command),
             script.is_smuggled ? alarm::always : alarm::never, occasion::install, false, script.where});
        std::vector<clue> clues;
        if (judge_command(script.command).level != alarm::never)
            clues.push_back({clue_kind::command, script.command, 0});
        for (const char* option : {" -e ", " -p ", " --eval "})
            if (const auto code = trim(after(script.command, option)); code.size() > 2)
                for (auto& each :
                     find_clues(unescaped(code.substr(1, code.rfind(code.front()) - 1)), script.where.path)
                         .all)
                    clues.push_back(std::move(each));
        for (auto& each : behaviours_in(clues, {script.where.path, "", occasion::install, script.where.line}))
            add(std::move(each));
        add_files_in(script.command, script.folder, started);
    }

    static std::vector<clue> clues_of_shell(std::string_view source) {
        std::vector<clue> clues;
        for (const auto line : split(source, '\n'))
            if (!trim(line).starts_with('#') && judge_command(line).level != alarm::never)
                clues.push_back({clue_kind::command, std::string(line),
                                 static_cast<std::size_t>(line.data() - source.data())});
        return clues;
    }

    static bool is_shell_script(std::string_view path, std::string_view source) {
        return source.starts_with("#!") ? before(source, "\n").ends_with("sh")
                                        : is_one_of(after_last(path, "."), {"sh", "bat", "cmd", "ps1"});
    }

    file_reading read_one(const std::string& path, occasion when) const {
        if (is_one_of(after_last(path, "."), {"json", "wasm"}) || includes(files_.native, path))
            return {};
        const auto size = status_of(files_.folder / path).value().st_size;
        if (size > max_source_bytes)
            return {.gap = concat(path, " is larger than ", max_source_bytes >> 20, " MiB")};
        // One at a time, so that memory does not grow with the number of cores.
        static std::mutex large_files;
        const auto turn =
            size > (off_t{4} << 20) ? std::unique_lock(large_files) : std::unique_lock<std::mutex>();
        const auto source = read_file(files_.folder / path);
        auto clues = find_clues(source, path);
        if (is_shell_script(path, source))
            std::ranges::move(clues_of_shell(source), std::back_inserter(clues.all));
        file_reading reading{behaviours_in(clues.all, {path, source, when})};
        reading.gap = clues.is_whole ? "" : path + " could not be parsed";
        const auto folder = fs::path(path).parent_path().native();
        for (const auto& each : clues.all) {
            if (each.kind == clue_kind::command)
                add_files_in(each.text, when == occasion::install ? "" : folder, reading.loads);
            else if (each.kind == clue_kind::load)
                add_loaded(each.text, folder, reading.loads);
        }
        return reading;
    }

    void add_loaded(const std::string& specifier, const std::string& folder, strings& files) const {
        if (specifier.starts_with('#')) {
            for (const auto& [alias, behind] : entries_.aliases)
                if (specifier.starts_with(alias))
                    files.insert(files.end(), behind.begin(), behind.end());
            return;
        }
        const bool is_own = specifier.starts_with('.') || specifier.starts_with(package_folder);
        if (auto file = is_own ? resolve(before(specifier, "?"), folder) : resolve(specifier, "node_modules"))
            files.push_back(std::move(*file));
    }

    void follow(strings next, occasion when) {
        while (!next.empty()) {
            std::erase_if(next,
                          [&](const std::string& path) { return !done_.files_read.insert(path).second; });
            const auto paths = std::exchange(next, {});
            std::vector<file_reading> readings(paths.size());
            for_each_in_parallel(paths.size(),
                                 [&](std::size_t index) { readings[index] = read_one(paths[index], when); });
            for (std::size_t index = 0; index < paths.size(); ++index) {
                auto& [found, loads, gap] = readings[index];
                if (!found.empty())
                    done_.active_files.insert(paths[index]);
                for (auto& each : found)
                    add(std::move(each));
                std::ranges::move(loads, std::back_inserter(next));
                if (!gap.empty())
                    done_.result.gaps.push_back(gap);
            }
        }
    }

    const package_files& files_;
    const entry_points& entries_;
    package_reading done_;
};

} // namespace detail

/// `also_loaded` are files that a run was seen to load.
inline package_reading read_package(const package_files& files, const entry_points& entries,
                                    const strings& also_loaded = {}) {
    return detail::package_reader(files, entries).run(also_loaded);
}

} // namespace cruft::inspect
