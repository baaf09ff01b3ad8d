#pragma once

#include <cruft/core/error.hpp>

// The block that cruft owns in a shell profile. Text in, text out.
namespace cruft::shim {

inline constexpr std::string_view begin_marker = "# BEGIN CRUFT MANAGED NODE WRAPPER";
inline constexpr std::string_view end_marker = "# END CRUFT MANAGED NODE WRAPPER";

/// A profile's bytes, or nothing where there is no such file.
using profile_text = std::optional<std::string>;

namespace detail {

// The block itself says what else must be undone, so it can be removed exactly even without the manifest.
inline constexpr std::string_view created_note = "# cruft created this file";
inline constexpr std::string_view newline_note = "# cruft added the line break above this block";

/// From the start of the BEGIN line to just past the END line.
struct block {
    std::size_t begin;
    std::size_t end;
};

inline std::vector<block> find_blocks(std::string_view text, std::string_view name) {
    std::vector<block> blocks;
    std::size_t line_number = 0, begin_line = 0, begin = 0;
    const auto lone = [&](std::size_t line, std::string_view marker) {
        return error(failure::bad_input, name, ':', line, ": \"", marker,
                     "\" has no partner; remove that line or restore the other marker");
    };
    for (const auto line : split(without_bom(text), '\n')) {
        ++line_number;
        const auto offset = static_cast<std::size_t>(line.data() - text.data());
        if (trim(line) == begin_marker) {
            if (begin_line != 0)
                throw lone(begin_line, begin_marker);
            begin_line = line_number;
            begin = offset;
        } else if (trim(line) == end_marker) {
            if (begin_line == 0)
                throw lone(line_number, end_marker);
            blocks.push_back({begin, std::min(offset + line.size() + 1, text.size())});
            begin_line = 0;
        }
    }
    if (begin_line != 0)
        throw lone(begin_line, begin_marker);
    return blocks;
}

inline std::string_view note_in(std::string_view text, const block& found) {
    for (const auto note : {created_note, newline_note})
        if (contains(text.substr(found.begin, found.end - found.begin), note))
            return note;
    return {};
}

/// Always with LF, since a shell would take a CR for part of PATH.
inline std::string block_text(std::string_view note, std::string_view body) {
    return concat(begin_marker, '\n', note, note.empty() ? "" : "\n", body, '\n', end_marker, '\n');
}

} // namespace detail

/// `name` is for the error that a marker without its partner gives.
inline bool has_block(const profile_text& profile, std::string_view name) {
    return profile && !detail::find_blocks(*profile, name).empty();
}

/// Renews the block where it stands, or appends one.
inline std::string with_block(const profile_text& profile, std::string_view body, std::string_view name) {
    if (!profile)
        return detail::block_text(detail::created_note, body);
    std::string text = *profile;
    const auto blocks = detail::find_blocks(text, name);
    for (auto found = blocks.rbegin(); found != blocks.rend(); ++found)
        text.replace(found->begin, found->end - found->begin,
                     detail::block_text(detail::note_in(text, *found), body));
    if (!blocks.empty())
        return text;
    if (text.empty() || text.ends_with('\n'))
        return text + detail::block_text({}, body);
    return text + '\n' + detail::block_text(detail::newline_note, body);
}

/// Undoes `with_block`, and keeps whatever else has been written since.
inline profile_text without_block(const profile_text& profile, std::string_view name) {
    if (!profile)
        return profile;
    std::string text = *profile;
    bool created = false;
    const auto blocks = detail::find_blocks(text, name);
    for (auto found = blocks.rbegin(); found != blocks.rend(); ++found) {
        const auto note = detail::note_in(text, *found);
        const bool is_last = found->end == text.size();
        text.erase(found->begin, found->end - found->begin);
        created = created || note == detail::created_note;
        if (note == detail::newline_note && is_last && text.ends_with('\n'))
            text.pop_back();
    }
    return created && text.empty() ? profile_text() : text;
}

} // namespace cruft::shim
