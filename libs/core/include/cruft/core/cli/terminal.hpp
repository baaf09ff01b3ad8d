#pragma once

#include <cruft/core/environment.hpp>

#include <boost/nowide/utf/utf.hpp>

#include <csignal>

namespace cruft {

/// Spells out whatever could move the cursor, start an escape sequence or reorder what a person reads.
inline std::string printable(std::string_view bytes) {
    if (std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; }))
        return std::string(bytes);
    const std::string valid = valid_utf8(bytes);
    std::string text;
    for (auto next = valid.begin(); next != valid.end();) {
        const auto start = next;
        const auto code = boost::nowide::utf::utf_traits<char>::decode_valid(next);
        const bool is_control = code < 0x20 || (code >= 0x7F && code < 0xA0);
        const bool is_directional = code == 0x61C || code == 0x200E || code == 0x200F ||
                                    (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
        if (code == '\n') {
            text += "\\n";
        } else if (is_control || is_directional) {
            std::array<char, 16> escape{};
            std::snprintf(escape.data(), escape.size(), is_control ? "\\x%02x" : "\\u%04x", code);
            text += escape.data();
        } else {
            text.append(start, next);
        }
    }
    return text;
}

enum class tone { strong = 1, faint = 2, bad = 31, good = 32, warning = 33 };

struct styled {
    tone style;
    std::string text;
};

inline std::string padded(std::string_view text, std::size_t width) {
    return concat(text, std::string(width > text.size() ? width - text.size() : 0, ' '));
}

/// Writes lines for a person. All text goes through `printable`, so callers cannot forget to.
class console {
public:
    explicit console(int fd, bool may_colour = true) : fd_(fd), colour_(may_colour && wants_colour(fd)) {}

    int fd() const { return fd_; }

    template <class... Parts>
    void line(const Parts&... parts) const {
        std::string text;
        ((text += render(parts)), ...);
        write(text + '\n');
    }

    /// Overwrites the current line, on a terminal only. Without text it clears the line.
    void progress(std::string_view text = {}) const {
        if (::isatty(fd_) != 0 && variable("TERM") != "dumb")
            write_all(fd_, concat("\r\033[K", printable(text)));
    }

    /// For output that is already safe, such as JSON.
    void write(std::string_view bytes) const {
        // A reader that has left is no fault, and a failing stderr leaves nowhere to complain.
        if (!write_all(fd_, bytes) && errno != EPIPE && fd_ != STDERR_FILENO)
            throw_errno(failure::cannot_write, "cannot write the output");
    }

private:
    static bool wants_colour(int fd) {
        if (variable("NO_COLOR"))
            return false;
        if (const auto forced = variable("FORCE_COLOR"))
            return !is_one_of(*forced, {"0", "false"});
        return ::isatty(fd) != 0 && variable("TERM") != "dumb";
    }

    std::string render(const styled& part) const {
        const auto text = printable(part.text);
        return colour_ ? concat("\033[", static_cast<int>(part.style), 'm', text, "\033[0m") : text;
    }

    template <class Part>
    std::string render(const Part& part) const {
        return printable(concat(part));
    }

    int fd_;
    bool colour_;
};

/// Says on a terminal what is being waited for, as long as it lives.
class progress_line {
public:
    progress_line(const console& err, std::string_view text) : err_(err) { err_.progress(text); }
    progress_line(const progress_line&) = delete;
    progress_line& operator=(const progress_line&) = delete;
    ~progress_line() { err_.progress(); }

private:
    console err_;
};

} // namespace cruft
