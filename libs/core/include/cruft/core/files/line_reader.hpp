#pragma once

#include <cruft/core/files/descriptor.hpp>

#include <optional>

namespace cruft {

/// Reads a file or pipe of any length, and holds one line of it at a time.
class line_reader {
public:
    struct line {
        std::string text; ///< Without its line end.
        bool is_cut = false;
    };

    /// `name` is for messages.
    line_reader(int fd, std::string name, std::size_t longest_line)
        : fd_(fd), name_(std::move(name)), longest_line_(longest_line) {}
    line_reader(const line_reader&) = delete;
    line_reader& operator=(const line_reader&) = delete;

    /// Nothing at the end.
    std::optional<line> next() {
        if (unread_.empty() && !fill())
            return std::nullopt;
        line found;
        for (bool is_ended = false; !is_ended && (!unread_.empty() || fill());) {
            const auto piece = before(unread_, "\n");
            const auto room = longest_line_ - found.text.size();
            found.text += piece.substr(0, room);
            found.is_cut = found.is_cut || piece.size() > room;
            is_ended = piece.size() < unread_.size();
            unread_.remove_prefix(piece.size() + (is_ended ? 1 : 0));
        }
        return found;
    }

private:
    bool fill() {
        const auto got = uninterrupted([&] { return ::read(fd_, buffer_.data(), buffer_.size()); });
        if (got < 0)
            throw_errno(failure::bad_input, "cannot read ", name_);
        unread_ = {buffer_.data(), static_cast<std::size_t>(got)};
        return got > 0;
    }

    int fd_;
    std::string name_;
    std::size_t longest_line_;
    std::string buffer_ = std::string(std::size_t{64} << 10, '\0');
    std::string_view unread_;
};

} // namespace cruft
