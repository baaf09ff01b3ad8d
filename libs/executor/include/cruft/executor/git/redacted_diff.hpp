#pragma once

#include <cruft/executor/guards/secret_filter.hpp>

#include <span>

// A diff that shows no more than a read of either side would. git gives whole files, since a hunk alone can
// lack what tells a secret, and the hunks are cut here.
namespace cruft::executor {

namespace detail {

/// `lines` are those of one file's only hunk, each with its mark.
inline strings redact_sides(const secret_filter& secrets, std::span<const std::string_view> lines) {
    strings result(lines.begin(), lines.end());
    for (const char side : {'-', '+'}) {
        const auto is_on_side = [&](std::string_view line) {
            return line.starts_with(' ') || line.starts_with(side);
        };
        std::string text;
        for (const auto line : lines)
            if (is_on_side(line))
                text.append(line.substr(1)) += '\n';
        const auto redacted = secrets.redact(text);
        const auto shown = split(redacted, '\n');
        if (std::ssize(shown) != std::ranges::count(text, '\n') + 1)
            throw refusal(fault::tool_failed, "a changed file holds a secret of several lines");
        for (std::size_t index = 0, next = 0; index < lines.size(); ++index)
            if (is_on_side(lines[index]) && shown[next++] != lines[index].substr(1))
                result[index] = concat(lines[index].front(), shown[next - 1]);
    }
    return result;
}

inline std::string as_hunks(const strings& lines) {
    constexpr std::size_t context = 3;
    std::vector<bool> is_shown(lines.size());
    for (std::size_t index = 0; index < lines.size(); ++index)
        if (lines[index].starts_with('+') || lines[index].starts_with('-'))
            for (auto near = index - std::min(index, context);
                 near < std::min(index + context + 1, lines.size()); ++near)
                is_shown[near] = true;
    std::string text;
    std::array<std::size_t, 2> passed{};
    for (std::size_t index = 0; index < lines.size();) {
        const auto before_hunk = passed;
        const bool is_hunk = is_shown[index];
        std::string body;
        for (; index < lines.size() && (is_shown[index] == is_hunk || lines[index].starts_with('\\'));
             ++index) {
            passed[0] += lines[index].starts_with(' ') || lines[index].starts_with('-') ? 1U : 0U;
            passed[1] += lines[index].starts_with(' ') || lines[index].starts_with('+') ? 1U : 0U;
            body += is_hunk ? lines[index] + '\n' : "";
        }
        const auto range = [&](std::size_t side) {
            const auto count = passed.at(side) - before_hunk.at(side);
            return concat(before_hunk.at(side) + (count > 0 ? 1 : 0), count == 1 ? "" : concat(',', count));
        };
        text += is_hunk ? concat("@@ -", range(0), " +", range(1), " @@\n", body) : "";
    }
    return text;
}

} // namespace detail

inline bool starts_file(std::string_view line) {
    return line.starts_with("diff --") || line.starts_with("* Unmerged path ");
}

inline constexpr const char* whole_files_option = "--unified=100000000";

/// Stops soon after `enough` bytes.
inline std::string redacted_diff(const secret_filter& secrets, std::string_view whole_files,
                                 std::size_t enough) {
    const auto lines = split(whole_files, '\n');
    std::string text;
    for (auto line = lines.begin(); line + 1 < lines.end() && text.size() <= enough;) {
        if (!line->starts_with("@@ ")) {
            text += secrets.redact(*line++) + '\n';
            continue;
        }
        const auto end = std::find_if(++line, lines.end() - 1, starts_file);
        text += detail::as_hunks(detail::redact_sides(secrets, {line, end}));
        line = end;
    }
    return text;
}

} // namespace cruft::executor
