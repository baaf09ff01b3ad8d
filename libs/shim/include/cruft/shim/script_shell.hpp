#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/process/supervise.hpp>
#include <cruft/shim/script_launcher.hpp>

// The shell that a manager is given under `--enforce` and `--confine`: a link to cruft-wrap, which starts
// fastest, or else to cruft-trust. It asks the install what to do with each script. The link's own path is
// all that it needs to be told.
namespace cruft::shim {

inline constexpr const char* script_shell_name = "cruft-script-shell";

inline bool is_script_shell(int argc, char** argv) {
    return argc > 0 && after_last(argv[0], "/") == script_shell_name;
}

/// Called as `LINK -c COMMAND`, by the manager or by the launcher. Whatever goes wrong in it, the script does
/// not run.
inline int be_script_shell(const strings& argv, process::outcome (*run_confined)(const process::launch&),
                           bool is_launched = false) try {
    using step = script_answer::step;
    if (argv.size() != 3 || argv[1] != "-c")
        throw error(failure::usage, "expected -c COMMAND");
    const auto gate = fs::path(argv[0]).parent_path();
    if (!is_launched && is_folder(launcher_folder(gate)))
        return process::pass_on(hand_to_launcher(gate, argv));
    const auto ask = [&](script_question question, strings words) {
        // A script may have closed its own folder.
        const auto socket = script_socket(gate, ::connect, question == script_question::may_start);
        words.emplace(words.begin(), name_of(question));
        const auto answer = send_words(socket.get(), words) ? receive_words(socket.get()) : strings();
        if (answer.empty())
            throw error(failure::blocked, "the install that this script belongs to has ended");
        return script_answer::of(answer);
    };
    auto about = environment::current().entries();
    about.insert(about.begin(), {fs::current_path().native(), argv[2]});
    auto answer = ask(script_question::may_start, std::move(about));
    if (answer.next == step::become)
        process::exec(answer.script);
    if (answer.next != step::exit) {
        const auto ended =
            answer.next == step::confine ? run_confined(answer.script) : process::supervise(answer.script);
        answer = ask(script_question::has_ended, {answer.text, concat(ended.shell_status())});
        if (answer.next == step::pass_on)
            return process::pass_on(ended);
    }
    if (!answer.text.empty())
        console(STDERR_FILENO).line("cruft-trust: ", answer.text);
    return answer.status;
} catch (const std::exception& problem) {
    console(STDERR_FILENO).line("cruft-trust: ", problem.what());
    return exit_code_of(failure::blocked);
}

} // namespace cruft::shim
