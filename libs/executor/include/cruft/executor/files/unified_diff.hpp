#pragma once

#include <cruft/core/error.hpp>
#include <cruft/git/quoted_path.hpp>

#include <span>

// Reading a unified diff, and applying it to text. git's own could neither be held beneath a descriptor nor
// match what the agent saw redacted.
namespace cruft::executor {

struct hunk {
    std::size_t old_start = 0;
    std::vector<std::string_view> lines{}; ///< Each with its mark, and without a line end.
    bool old_is_unended = false, new_is_unended = false;
};

struct file_patch {
    std::optional<std::string> from{}, to{}; ///< Nothing for /dev/null.
    bool is_executable = false;
    std::vector<hunk> hunks{};
};

namespace detail {

/// What stands before the old and the new name.
struct name_prefixes {
    std::string_view from = "a/", to = "b/";
};

/// `names` are those of a `diff --git` line. diff.noprefix and diff.mnemonicPrefix change their prefixes.
inline name_prefixes prefixes_in(std::string_view names) {
    const auto from = without_prefix(names.substr(0, names.size() / 2), "\""),
               to = without_prefix(names.substr(std::min(names.size() / 2 + 1, names.size())), "\"");
    if (from == to && !is_one_of(from, {"", "/dev/null"}))
        return {"", ""};
    if (from.find('/') == 1 && to.find('/') == 1 && from.substr(1) == to.substr(1))
        return {from.substr(0, 2), to.substr(0, 2)};
    return {};
}

inline std::optional<std::string> patched_path(std::string_view header, std::string_view prefix) {
    const auto written = before(header.substr(4), "\t");
    if (written == "/dev/null")
        return std::nullopt;
    const auto name = written.starts_with('"') ? git::unquote_path(written) : std::string(written);
    if (!name)
        throw error(failure::bad_input, "the patch does not quote the name ", written, " as git does");
    return std::string(without_prefix(*name, prefix));
}

/// `lines` starts at the hunk's header, and is left after the hunk.
inline hunk read_hunk(std::span<const std::string_view>& lines) {
    const auto header = lines.front();
    const auto old_range = before(after(header, "@@ -"), " "), new_range = before(after(header, " +"), " ");
    const auto length_of = [](std::string_view range) {
        return contains(range, ",") ? parse_number<std::uint32_t>(after(range, ",")) : 1U;
    };
    const auto start = parse_number<std::uint32_t>(before(old_range, ","));
    auto old_left = length_of(old_range), new_left = length_of(new_range);
    if (!start || !old_left || !new_left)
        throw error(failure::bad_input, "a hunk's header must be \"@@ -LINE,COUNT +LINE,COUNT @@\", not \"",
                    header, '"');
    hunk found{*start};
    for (lines = lines.subspan(1);
         *old_left + *new_left > 0 || (!lines.empty() && lines.front().starts_with('\\'));
         lines = lines.subspan(1)) {
        auto line = lines.empty() ? "?" : lines.front();
        if (line.empty())
            line = " "; // Editors strip the space of an empty line.
        if (line.starts_with('\\') && !found.lines.empty()) {
            found.old_is_unended |= !found.lines.back().starts_with('+');
            found.new_is_unended |= !found.lines.back().starts_with('-');
            continue;
        }
        if (!includes(std::string_view(" +-"), line.front()) || (line.front() != '+' && (*old_left)-- == 0) ||
            (line.front() != '-' && (*new_left)-- == 0))
            throw error(failure::bad_input, "the hunk ", header, " does not have the lines that it counts");
        found.lines.push_back(line);
    }
    return found;
}

} // namespace detail

/// The result points into `text`.
inline std::vector<file_patch> parse_patch(std::string_view text) {
    auto all = split(without_suffix(without_bom(text), "\n"), '\n');
    for (auto& line : all)
        line = without_suffix(line, "\r");
    std::vector<file_patch> files;
    bool is_executable = false;
    std::size_t announced = 0;
    detail::name_prefixes prefixes;
    for (std::span<const std::string_view> lines = all; !lines.empty();) {
        const auto line = lines.front();
        if (line.starts_with("@@") && !files.empty()) {
            files.back().hunks.push_back(detail::read_hunk(lines));
            continue;
        }
        const bool is_header = line.starts_with("--- ") && lines.size() > 1 && lines[1].starts_with("+++ ");
        if (is_header)
            files.push_back({detail::patched_path(line, prefixes.from),
                             detail::patched_path(lines[1], prefixes.to),
                             std::exchange(is_executable, false)});
        else if (!files.empty() && (line.starts_with('+') || line.starts_with('-')) &&
                 !is_one_of(line, {"-- ", "---"}))
            throw error(failure::bad_input, "a hunk has more lines than it counts: ", line);
        for (const char* unsupported : {"GIT binary patch", "Binary files ", "old mode ", "rename from ",
                                        "copy from ", "new file mode 120000", "new file mode 160000"})
            if (line.starts_with(unsupported))
                throw error(failure::bad_input, "a patch can change only the text of files, not: ", line);
        is_executable = is_executable || line == "new file mode 100755";
        if (line.starts_with("diff --git ")) {
            ++announced;
            prefixes = detail::prefixes_in(after(line, "diff --git "));
        } else if (is_header) {
            prefixes = {};
        }
        lines = lines.subspan(is_header ? 2 : 1);
    }
    if (files.empty() || announced > files.size() || std::ranges::any_of(files, [](const file_patch& each) {
            return each.hunks.empty() || (!each.from && !each.to);
        }))
        throw error(failure::bad_input, "this is no unified diff with a hunk for each of its files");
    return files;
}

/// Nothing if a hunk fits nowhere. Line ends are not compared: lines that stay keep theirs, and new ones take
/// the file's.
inline std::optional<std::string> apply_hunks(std::string_view original, const std::vector<hunk>& hunks) {
    const auto text = without_bom(original);
    auto lines = split(text, '\n');
    bool is_ended = lines.back().empty();
    lines.resize(lines.size() - (is_ended ? 1 : 0));
    const std::string_view carriage = !lines.empty() && lines.front().ends_with('\r') ? "\r" : "";
    std::string result(original.substr(0, original.size() - text.size()));
    std::size_t next = 0;
    const auto copy_to = [&](std::size_t end) {
        for (; next < end; ++next)
            result +=
                concat(lines[next], next + 1 == lines.size() && !text.ends_with('\n') ? carriage : "", '\n');
    };
    for (const auto& each : hunks) {
        std::vector<std::string_view> expected;
        for (const auto line : each.lines)
            if (!line.starts_with('+'))
                expected.push_back(without_bom(line.substr(1)));
        const auto fits = [&](std::size_t at) {
            return at >= next && at <= lines.size() && expected.size() <= lines.size() - at &&
                   std::equal(expected.begin(), expected.end(),
                              lines.begin() + static_cast<std::ptrdiff_t>(at),
                              [](auto wanted, auto line) { return wanted == without_suffix(line, "\r"); });
        };
        constexpr std::size_t farthest = 1000;
        const auto stated = each.old_start - (expected.empty() ? 0 : 1);
        std::size_t shift = 0;
        while (shift <= farthest && !fits(stated + shift) && !fits(stated - shift))
            ++shift;
        if (shift > (expected.empty() ? 0 : farthest))
            return std::nullopt;
        copy_to(fits(stated + shift) ? stated + shift : stated - shift);
        for (const auto line : each.lines) {
            if (line.starts_with('+'))
                result += concat(result == "\xEF\xBB\xBF" ? without_bom(line.substr(1)) : line.substr(1),
                                 carriage, '\n');
            else if (line.starts_with('-'))
                ++next;
            else
                copy_to(next + 1);
        }
        is_ended = !each.new_is_unended && (is_ended || each.old_is_unended);
    }
    copy_to(lines.size());
    return is_ended ? result : std::string(without_suffix(without_suffix(result, "\n"), carriage));
}

} // namespace cruft::executor
