#pragma once

#include <cruft/evidence/wrapped_run.hpp>
#include <cruft/inspect/archive/entry_points.hpp>
#include <cruft/inspect/running/decoys.hpp>
#include <cruft/inspect/running/observations.hpp>
#include <cruft/shim/resolve.hpp>

// Running one package among decoys: its install scripts, then its entry points, then its commands, each in a
// sandbox without a network. Read `trial::run` first.
namespace cruft::inspect {

inline constexpr std::chrono::seconds max_run_time{15};
inline constexpr std::size_t max_commands = 12, max_modules = 400;

inline constexpr std::string_view recorder_code =
#include <cruft/generated/inspect-recorder.inc>
    ;
inline constexpr std::string_view stand_in_code =
#include <cruft/generated/inspect-stand-in.inc>
    ;

/// Node's own file. A version manager's stand-in for it would not work in another home.
inline fs::path find_node() {
    const auto listed = shim::real_program("node");
    if (!listed)
        throw error(failure::unavailable, "node is not installed");
    if (const auto file = real_path(*listed);
        file && file->filename() == "node" && read_head(*file, 2) != "#!")
        return *file;
    const auto asked = process::collect(
        {*listed, {"node", "-p", "process.execPath"}, shim::without_shims(environment::current())});
    if (!asked.ended.succeeded())
        throw error(failure::unavailable, *listed, " does not start");
    return std::string(trim(asked.output.head));
}

struct trial_settings {
    fs::path node;
    fs::path store; ///< Holds the dependencies, and is only readable.
    const process::cancellation* stop = nullptr;
};

/// A new folder with a project in which the package is to lie.
class trial {
public:
    trial(const fs::path& parent, const std::string& name)
        : folder_("cruft-ci", parent), places_{.home = folder_.path() / "home/runner",
                                               .project = folder_.path() / "work/app",
                                               .own = folder_.path() / "work/app/node_modules" / name,
                                               .tools = folder_.path() / "tools",
                                               .package_name = name} {}

    const fs::path& package_folder() const { return places_.own; }
    fs::path modules_folder() const { return places_.project / "node_modules"; }

    /// After this, the folder holds whatever the package has put there, and none of it may be read as its
    /// own. `modules` are the files to import. Throws if there is no sandbox.
    examination run(const entry_points& entries, strings modules, const trial_settings& settings) {
        settings_ = settings;
        places_.store = settings.store;
        places_.marker = decoys_.emplace(places_.home, places_.project).marker;
        lay_out_tools();
        files_.emplace(std::vector{places_.home, places_.project}, places_.own);
        for (const auto& script : entries.scripts)
            run_script(script, entries);
        if (modules.size() > max_modules)
            result_.gaps.push_back(
                concat("only ", max_modules, " of its ", modules.size(), " entry points were imported"));
        modules.resize(std::min(modules.size(), max_modules));
        if (!modules.empty())
            import_modules(modules);
        std::set<std::string> started;
        for (const auto& [name, file] : entries.commands)
            if (started.insert(file).second && started.size() <= max_commands)
                run_step(occasion::command, "the command " + name, places_.project,
                         {"/bin/sh", "-c",
                          R"(chmod +x "$0"; case $0 in *js) exec node "$0" ;; *) exec "$0" ;; esac)",
                          (places_.own / file).native()});
        if (started.size() > max_commands)
            result_.gaps.push_back(
                concat("only ", max_commands, " of its ", started.size(), " commands were started"));
        return std::move(result_);
    }

    strings loaded; ///< Its files without a script's ending that Node has run.

private:
    /// The package can append to it, and cannot put another file in its place.
    struct log_file {
        fs::path path;
        descriptor reader;

        std::string take_new() const {
            constexpr off_t most = 4 << 20;
            std::string text(static_cast<std::size_t>(std::min(status_of(path).value().st_size, most)), '\0');
            text.resize(static_cast<std::size_t>(
                std::max<ssize_t>(::read(reader.get(), text.data(), text.size()), 0)));
            return text;
        }
    };

    log_file make_log(const char* name) const {
        write_scratch_file(places_.tools / name, "");
        return {places_.tools / name,
                descriptor(::open((places_.tools / name).c_str(), O_RDONLY | O_CLOEXEC))};
    }

    fs::path recorder() const { return places_.tools / "setup.cjs"; }

    void lay_out_tools() {
        trace_ = make_log("trace");
        commands_ = make_log("commands");
        write_scratch_file(recorder(), recorder_code);
        write_scratch_file(places_.tools / "settings.json", json_line({{"trace", trace_.path.native()},
                                                                       {"home", places_.home.native()},
                                                                       {"own", concat(places_.own, '/')},
                                                                       {"store", concat(places_.store, '/')},
                                                                       {"marker", places_.marker}}));
        const auto stand_in = places_.tools / "bin/curl";
        write_scratch_file(stand_in, stand_in_code, 0755);
        for (const char* name :
             {"wget", "nc",      "ncat",     "nslookup", "dig",     "gh",        "aws", "gcloud",
              "az",   "kubectl", "claude",   "gemini",   "crontab", "systemctl", "npm", "npx",
              "pnpm", "yarn",    "node-gyp", "make",     "cmake",   "cargo"})
            fs::create_hard_link(stand_in, stand_in.parent_path() / name);
    }

    void run_script(const install_script& script, const entry_points& entries) {
        const auto folder = script.folder.empty() ? places_.own : places_.own / script.folder;
        run_step(occasion::install, concat("its ", script.event, " script"), folder,
                 {"/bin/sh", "-c", script.command},
                 {"npm_lifecycle_event=" + script.event, "npm_package_name=" + entries.content.name,
                  "npm_package_version=" + entries.content.version, concat("INIT_CWD=", places_.project)});
    }

    void import_modules(const strings& modules) {
        json::array files;
        for (const auto& each : modules)
            files.emplace_back((places_.own / each).native());
        const auto list = places_.tools / "index.cjs";
        write_scratch_file(list, concat("require('./setup.cjs').importAll(", json_line(files), ")\n"));
        const auto seen = run_step(occasion::import, "its import", places_.project,
                                   {settings_.node.native(), list.native()});
        if (!seen.failures.empty())
            result_.notes.push_back(concat(counted(seen.failures.size(), "entry point"), " of ",
                                           modules.size(),
                                           " threw, and ran only so far: ", seen.failures.front()));
        if (!seen.has_ended && result_.gaps.empty())
            result_.gaps.emplace_back("Node ended before every entry point was imported");
    }

    sandbox::request sandbox_for(const strings& more_variables) const {
        sandbox::request asked{.chosen = sandbox::profile::workspace,
                               .project = places_.project,
                               .watches_reads = true,
                               .removes_links_out = true};
        auto& granted = asked.granted;
        granted.read = {places_.store, places_.tools};
        granted.write = {places_.home, trace_.path, commands_.path};
        granted.variables = decoys_.value().variables();
        granted.variables.insert(granted.variables.end(), more_variables.begin(), more_variables.end());
        granted.variables.push_back(concat("NODE_OPTIONS=--require ", json::serialize(to_json(recorder()))));
        granted.variables.push_back(
            concat("PATH=", places_.tools, "/bin:", modules_folder(), "/.bin:", system_path()));
        return asked;
    }

    std::string system_path() const { return concat(settings_.node.parent_path(), ":/usr/bin:/bin"); }

    /// cruft-wrap needs the real home, in order to keep it out of reach.
    environment variables_of_wrap() const {
        environment own({"PATH=" + system_path(), "LANG=C.UTF-8"});
        for (const char* name : {"HOME", "TMPDIR", "CRUFT_SANDBOX_LANDLOCK_ABI"})
            if (const auto value = variable(name))
                own.set(name, *value);
        return own;
    }

    observer run_step(occasion when, const std::string& what, const fs::path& directory, const strings& argv,
                      const strings& variables = {}) {
        constexpr std::uint64_t flood_bytes = 1U << 20;
        // The package may have swapped its folder, which only the sandbox may follow. A file may have 512
        // MiB, and a process 2 GiB.
        strings words{"sh", "-c", R"(ulimit -f 1048576; ulimit -d 2097152; cd "$0" && exec "$@")",
                      directory.native()};
        words.insert(words.end(), argv.begin(), argv.end());
        const auto ran = evidence::run_wrapped(
            sandbox_for(variables), {"/bin/sh", words, variables_of_wrap(), places_.project},
            {.timeout = max_run_time, .head_bytes = 4096, .stop = settings_.stop});
        const auto& ended = ran.printed.ended;
        if (ended.how == process::outcome::ending::refused)
            throw error(failure::no_sandbox, ended.cause_text());
        observer seen(places_, when, result_);
        seen.take_trace(trace_.take_new());
        seen.take_commands(commands_.take_new());
        seen.take_denials(ran.seen.denied);
        for (const auto& file : decoys_.value().take_read())
            seen.open(file);
        const auto [written, deleted] = files_.value().take_changes();
        for (const auto& file : written)
            seen.change(action::writes, file);
        for (const auto& file : deleted)
            seen.change(action::deletes, file);
        loaded.insert(loaded.end(), seen.loaded.begin(), seen.loaded.end());
        if (ended.how == process::outcome::ending::timed_out) {
            result_.gaps.push_back(concat(what, " was stopped after ", max_run_time.count(), " s"));
            if (when != occasion::command &&
                ran.printed.output.total + ran.printed.errors.total > flood_bytes)
                add_behaviour(result_.found, {action::floods, "", alarm::always, when, true});
            else if (when == occasion::import && !seen.has_ended)
                add_behaviour(result_.found, {action::hangs, "", alarm::if_new, when, true});
        }
        if (!ran.seen.watched || ran.seen.unlisted != 0)
            result_.gaps.push_back(concat("not all that ", what, " tried could be observed"));
        return seen;
    }

    temporary_folder folder_;
    run_places places_;
    trial_settings settings_;
    std::optional<decoys> decoys_;
    std::optional<file_states> files_;
    log_file trace_, commands_;
    examination result_;
};

} // namespace cruft::inspect
