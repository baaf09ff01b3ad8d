#pragma once

#include <cruft/shim/script_shell.hpp>
#include <cruft/trust/install/script_gate.hpp>

#include <poll.h>

// The other end of shim/script_shell.hpp. It is a process of its own, since it takes on each script's working
// directory and variables in turn, while cruft-trust stands in for the manager.
namespace cruft::trust {

class script_server {
public:
    explicit script_server(const script_rules& rules) : folder_("cruft-gate", place_beyond(rules.root)) {
        const auto wrap = process::own_binary().parent_path() / "cruft-wrap";
        fs::create_symlink(process::is_executable(wrap) ? wrap : process::own_binary(), program());
        log().create();
        const auto listener = shim::script_socket(folder(), ::bind);
        auto [own_end, far_end] = process::detail::make_channel();
        if (::listen(listener.get(), SOMAXCONN) != 0 || (server_ = ::fork()) < 0)
            throw_errno(failure::unavailable, "cannot start a process");
        if (server_ == 0)
            serve(rules, listener.get(), far_end.get());
        lifeline_ = std::move(own_end);
    }
    script_server(const script_server&) = delete;
    script_server& operator=(const script_server&) = delete;

    ~script_server() {
        ::kill(server_, SIGKILL);
        uninterrupted([&] { return ::waitpid(server_, nullptr, 0); });
    }

    const fs::path& folder() const { return folder_.path(); }
    fs::path program() const { return folder() / shim::script_shell_name; }
    script_log log() const { return script_log(folder()); }

private:
    /// The project's own scripts may write the project, and must not reach the rules or the report.
    static fs::path place_beyond(const fs::path& root) {
        for (const auto& place : {temporary_root(), fs::path("/tmp"), fs::path("/var/tmp")})
            if (const auto real = real_path(place); real && !is_within(*real, root))
                return *real;
        throw error(failure::cannot_write, "there is no temporary folder outside ", root,
                    "; name one in TMPDIR");
    }

    static shim::script_answer answer_to(const strings& words, script_gate& gate) {
        if (from_name<shim::script_question>(words.at(0)) == shim::script_question::has_ended)
            return gate.has_ended(words.at(1), parse_number<int>(words.at(2)).value());
        const auto& command = words.at(2);
        if (::chdir(words[1].c_str()) != 0 || fs::current_path().native() != words[1])
            throw error(failure::blocked, "the folder of a script has moved: ", words[1]);
        environment({words.begin() + 3, words.end()}).make_current();
        return gate.may_start(command);
    }

    shim::script_answer answer_or_refusal(int socket, script_gate& gate) const try {
        return answer_to(shim::receive_words(socket), gate);
    } catch (const std::exception& problem) {
        const auto* known = dynamic_cast<const error*>(&problem);
        const bool is_full = known != nullptr && known->kind() == failure::cannot_write;
        if (is_full)
            log().note_failure_to_write();
        return {shim::script_answer::step::exit,
                exit_code_of(is_full ? failure::cannot_write : failure::blocked), problem.what()};
    }

    /// Until cruft-trust has gone. A script that Ctrl-C ends is still to be recorded.
    [[noreturn]] void serve(const script_rules& rules, int listener, int lifeline) const noexcept {
        process::close_all_but({listener, lifeline});
        // The manager's streams must end with the manager. These take their numbers.
        for (int stream = 0; stream < 3; ++stream)
            ::open("/dev/null", O_RDWR);
        for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM})
            static_cast<void>(std::signal(number, [](int) {}));
        script_gate gate(rules, folder());
        std::array<pollfd, 2> watched{{{listener, POLLIN, 0}, {lifeline, POLLIN, 0}}};
        while (uninterrupted([&] { return ::poll(watched.data(), watched.size(), -1); }) > 0 &&
               watched[1].revents == 0)
            if (const descriptor socket(::accept(listener, nullptr, nullptr)); socket)
                shim::send_words(socket.get(), answer_or_refusal(socket.get(), gate).words());
        ::_exit(EXIT_SUCCESS);
    }

    temporary_folder folder_;
    descriptor lifeline_;
    pid_t server_ = 0;
};

} // namespace cruft::trust
