#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/process/launch.hpp>

#include <sys/socket.h>
#include <sys/un.h>

// How a script shell and the install that it belongs to talk: one question and one answer on each connection
// to a socket in the install's private folder. Each is a list of words, since commands, paths and variables
// are bytes.
namespace cruft::shim {

enum class script_question { may_start, has_ended };

constexpr auto names_of(script_question) {
    return name_list("may-start", "has-ended");
}

struct script_answer {
    enum class step {
        exit,    ///< With `status`, after printing `text`.
        become,  ///< The script, of which nobody wants to hear again.
        run,     ///< The script, and then tell how it ended, with `text` as its ticket.
        confine, ///< Likewise, and `script` is a command line of cruft-wrap.
        pass_on, ///< The way in which it ended.
    };

    step next;
    int status = 0;
    std::string text{};
    process::launch script{};

    strings words() const {
        strings all{concat(static_cast<int>(next)), concat(status), text, script.program.native(),
                    concat(script.argv.size())};
        all.insert(all.end(), script.argv.begin(), script.argv.end());
        if (script.variables)
            all.insert(all.end(), script.variables->entries().begin(), script.variables->entries().end());
        return all;
    }

    static script_answer of(const strings& all) {
        const auto number = [&](std::size_t place) { return parse_number<int>(all.at(place)).value(); };
        const auto variables = all.begin() + 5 + std::min(number(4), static_cast<int>(all.size()) - 5);
        return {static_cast<step>(number(0)),
                number(1),
                all[2],
                {all[3], {all.begin() + 5, variables}, environment({variables, all.end()})}};
    }
};

inline bool send_words(int socket, const strings& words) {
    std::string bytes;
    for (const auto& word : words)
        bytes.append(word).push_back('\0');
    return write_all(socket, bytes) && ::shutdown(socket, SHUT_WR) == 0;
}

inline strings receive_words(int socket) {
    const auto bytes = read_all(socket, "the socket of the script shell");
    const auto words = split(bytes, '\0');
    return {words.begin(), words.end() - 1};
}

/// `attach` is bind or connect. A socket's address is too short for some folders, so it is done from within.
inline descriptor script_socket(const fs::path& folder, int (*attach)(int, const sockaddr*, socklen_t),
                                bool comes_back = true) {
    descriptor socket(::socket(AF_UNIX, SOCK_STREAM, 0));
    const descriptor here(::open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    std::ranges::copy(std::string_view("socket"), std::begin(address.sun_path));
    const bool is_attached =
        socket && ::fcntl(socket.get(), F_SETFD, FD_CLOEXEC) == 0 && ::chdir(folder.c_str()) == 0 &&
        attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    const int cause = errno;
    if ((comes_back && ::fchdir(here.get()) != 0) || !is_attached)
        throw error(failure::cannot_write, "cannot use a socket in ", folder, ": ", describe_errno(cause));
    return socket;
}

} // namespace cruft::shim
