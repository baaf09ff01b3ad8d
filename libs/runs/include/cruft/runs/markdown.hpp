#pragma once

#include <cruft/runs/terminal.hpp>

namespace cruft::runs {

/// Text from a repository, as a code span: in it no link, tag or mention works.
inline std::string markdown_code(std::string_view bytes) {
    const auto text = printable(bytes);
    std::size_t longest = 0, current = 0;
    for (const char c : text)
        longest = std::max(longest, current = c == '`' ? current + 1 : 0);
    const std::string fence(longest + 1, '`'), gap(longest > 0 ? " " : "");
    return text.empty() ? "" : concat(fence, gap, text, gap, fence);
}

/// A run may come from a pipe, so all of its text is treated as a repository's.
inline std::string to_markdown(const run& done) {
    auto text = concat("# Verification of ", markdown_code(done.request.target), "\n\n**",
                       name_of(done.status), "**: ", describe_outcome(done), '\n');
    if (done.repository.commit)
        text += concat("\nCommit ", markdown_code(*done.repository.commit), ", run ", markdown_code(done.id),
                       '\n');
    text += "\n## Stages\n\n";
    for (const auto& each : done.stages)
        if (each.name != stage_name::synthesis)
            text += concat("- ", name_of(each.name), ": **", name_of(each.status), "** ",
                           markdown_code(each.reason), '\n');
    if (done.changed_packages && !done.changed_packages->empty()) {
        text += "\n## Changed packages\n\n";
        for (const auto& each : *done.changed_packages)
            text += concat("- ", markdown_code(each.heading()), ": ",
                           each.suspicious.empty() ? markdown_code(each.outcome()) : "**suspicious**", '\n');
    }
    for (const auto& group : by_rule(done.findings)) {
        text += concat("\n## ", markdown_code(group.front()->rule_id), ' ',
                       facts_of(group.front()->kind).title, "\n\n");
        for (const auto* each : group)
            text += concat("- **", name_of(each->grade), "**",
                           each->state ? concat(" (", name_of(*each->state), ')') : "", ' ',
                           markdown_code(concat(each->path, ':', each->start_line)), ": ",
                           markdown_code(each->message),
                           each->action.empty() ? "" : " Next: ", markdown_code(each->action), '\n');
    }
    if (done.scan && !done.scan->left_out.empty())
        text += "\n## Not scanned\n\n";
    if (done.scan)
        for (const auto& [reason, paths] : by_reason(done.scan->left_out))
            text += concat("- ", name_of(reason), ": ", markdown_code(join_some(paths, 20)), '\n');
    if (done.analysis.summary) {
        text += "\n## A model's opinion, which changes no result\n\n";
        for (const auto line : split(*done.analysis.summary, '\n'))
            text += concat("    ", printable(line), '\n');
    }
    return text;
}

} // namespace cruft::runs
