#pragma once

#include "install.hpp"

#include <cruft/npm/exec.hpp>
#include <cruft/shim/resolve.hpp>

// The verb `install`: telling an install from an npx, which is an install and then a run.
namespace cruft::trust_tool {

/// npx's own question, which is what stops a mistyped name.
inline void confirm_exec(const invocation& call, const npm::config& settings, const strings& specs) {
    if (settings.get("yes") == "false")
        throw error(failure::not_found, join(specs, ", "),
                    " is not installed, and npx was told not to install");
    if (settings.is_on("yes") || ::isatty(STDIN_FILENO) == 0 || variable("CI"))
        return;
    call.err.write(concat("Need to install ", printable(join(specs, ", ")), ". Ok to proceed? (y) "));
    std::array<char, 64> answer{};
    if (::read(STDIN_FILENO, answer.data(), answer.size() - 1) <= 0 ||
        !is_one_of(lowercase(trim(answer.data())), {"", "y", "yes"}))
        throw error(failure::unavailable, "cancelled");
}

/// The tool itself is not confined, except under `locked`. npm is told to install nothing more.
[[noreturn]] inline void run_tool(const npm::client& npm, npm::command_line line, const policy::terms& held,
                                  const std::optional<fs::path>& folder) {
    const auto settings = npm::config::load(line.settings, npm::find_root(fs::current_path()), npm.program());
    line.set("script-shell", npm::safe_script_shell(settings).value_or("/bin/sh"));
    line.set("node-options", npm::safe_node_options(settings).value_or(" "));
    line.set("yes", "false");
    auto target = npm.launch(line.words());
    target.variables = environment::current();
    if (folder)
        target.variables->set("PATH",
                              concat(*folder / "node_modules/.bin", ':', variable("PATH").value_or("")));
    if (held.chosen == policy::profile::locked) {
        target.program = process::sibling("cruft-wrap");
        target.argv.insert(target.argv.begin(),
                           {"cruft-wrap", "--quiet", "--sandbox=workspace",
                            concat("--allow-read=", folder.value_or("/dev/null")), "--"});
        // Outside a project the tool is most often there to make one.
        if (folder && !is_file(npm::find_root(fs::current_path()) / "package.json"))
            target.argv.insert(target.argv.begin() + 1, "--allow-new-settings");
    }
    process::exec(target);
}

/// First takes back what a killed install has left, which may change the manifests.
inline npm::install_request prepare_install(const invocation& call, const npm::client& npm,
                                            const npm::command_line& line) {
    auto request = npm::understand_install(npm, line);
    if (request.is_dry_run() || request.line.action == npm::verb::rebuild ||
        !trust::unfinished_install::take_back(request))
        return request;
    call.err.line(call.tool, ": an earlier install here was killed; what it had begun is taken back first");
    return npm::understand_install(npm, line);
}

/// Lets the project's settings count for npx's folder while this lives. It is a link, since they can hold a
/// token.
class borrowed_settings {
public:
    borrowed_settings(const fs::path& root, const fs::path& folder) : link_(folder / ".npmrc") {
        remove_file(link_);
        if (root != real_home() && is_file(root / ".npmrc"))
            fs::create_symlink(root / ".npmrc", link_);
        // Version 0.1 left copies.
        for (const auto& other : entries_of(folder.parent_path()))
            if (!is_link(other / ".npmrc") && is_file(other / ".npmrc"))
                remove_file(other / ".npmrc");
    }
    borrowed_settings(const borrowed_settings&) = delete;
    borrowed_settings& operator=(const borrowed_settings&) = delete;
    ~borrowed_settings() { ::unlink(link_.c_str()); }

private:
    fs::path link_;
};

/// npx would install into npm's cache, unjudged. So the packages are installed as a project of their own, and
/// run from there.
inline int install_and_run(const invocation& call, install_run& run, const npm::client& npm,
                           npm::command_line line) {
    const auto wanted = npm::understand_exec(line);
    const auto start = npm::nearest_package(fs::current_path()), root = npm::find_root(start);
    line.action = npm::verb::exec;
    line.verb_word = "exec";
    line.operands = wanted.command;
    if (npm::is_at_hand(wanted, start, npm.program()))
        run_tool(npm, line, run.held(), std::nullopt);

    npm::command_line install{npm::verb::install, "install", {}, line.settings};
    for (const auto& each : wanted.packages)
        install.operands.push_back(npm::local_path_of(each.spec)
                                       ? normal_path(npm::local_path_of(each.spec).value()).native()
                                       : each.label());
    const auto settings = read_if_present(root / ".npmrc");
    const auto folder =
        cache_folder() / "npx" /
        concat(std::hash<std::string>()(concat(join(install.operands, "\n"), '\n', settings.value_or(""))));
    if (!is_folder(folder / "node_modules"))
        confirm_exec(call, npm::config::load(line.settings, root, npm.program()), install.operands);
    make_folders(folder, 0700);
    // Not the folder's own lock, which the install takes for itself.
    std::optional<journal> lock(folder / ".lock");
    uninterrupted([&] { return ::flock(lock.value().fd(), LOCK_EX); });
    std::optional<borrowed_settings> borrowed(std::in_place, root, folder);
    for (const char* name :
         {"package", "call", "yes", "workspace", "workspaces", "script-shell", "global", "location"})
        install.unset(name);
    install.set("prefix", folder.native());
    install.set("save", "true");
    install.set("fund", "false");
    auto request = prepare_install(call, npm, install);
    request.line.unset("allow-scripts"); // It has been read, and npm refuses it in a project.
    request.is_for_exec = true;
    if (const int status = run.run(request, true))
        return status;
    borrowed.reset();
    lock.reset();

    if (wanted.names_package)
        line.operands.front() =
            (folder / "node_modules/.bin" /
             npm::main_command_of(folder / "node_modules" /
                                  npm::load_manifest(folder).value().dependencies.at(0).wanted.name))
                .native();
    if (!line.operands.empty())
        line.set("call", shell_command(std::exchange(line.operands, {})));
    line.unset("package");
    run_tool(npm, line, run.held(), folder);
}

inline int install(const invocation& call) {
    call.args.expect_operands(1, SIZE_MAX, "the npm command, as in: cruft-trust install -- npm install");
    install_run run(call);
    const auto& argv = call.args.operands();
    const auto name = after_last(argv.front(), "/");
    const strings words(argv.begin() + 1, argv.end());
    auto line = npm::parse_command_line(name == "npx" ? npm::npx_as_npm(words) : words);
    const bool is_taken = line.is_install() || (run.held().confines && line.action != npm::verb::other);
    if (!is_one_of(name, {"npm", "npx", "npm-cli.js"}) || !is_taken ||
        (line.asks_for_help() && name != "npx"))
        throw error(failure::usage,
                    "expected npm install, ci, update, install-test or install-ci-test, without --help; ",
                    "npx and npm's other commands that run install scripts are taken with --confine");

    const auto found = shim::real_program(argv.front());
    const auto program = found && name == "npx" ? std::optional(found->parent_path() / "npm") : found;
    if (!program || !is_file(*program))
        throw process::start_failure(argv.front(), ENOENT);
    // A shim with a policy would judge or confine the node that npm itself runs on.
    const npm::client npm(shim::is_shim(*program) ? shim::real_program("npm").value_or(*program) : *program,
                          shim::without_shims(environment::current()));
    if (call.args.has(offline_option))
        line.set("offline", "true");
    if (line.action != npm::verb::exec && line.action != npm::verb::init)
        return run.run(prepare_install(call, npm, line));
    if (call.wants_json())
        throw error(failure::usage, "--json cannot be used with npx, whose tool keeps stdout to itself");
    return install_and_run(call, run, npm, line);
}

} // namespace cruft::trust_tool
