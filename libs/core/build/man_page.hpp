#pragma once

#include "described_tool.hpp"

namespace cruft::manual {

inline std::string roff(std::string_view text) {
    return "\\&" + replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"), "'", "\\(aq");
}

inline std::string options_in_roff(const described_command& command) {
    std::string text;
    for (const auto& each : command.options)
        text += concat(".TP\n\\fB", roff(join(each.spellings(), ", ")), "\\fR",
                       each.value.empty() ? "" : " \\fI" + roff(each.value) + "\\fR", '\n', roff(each.help),
                       ".\n");
    return text;
}

inline std::string man_page(const described_tool& tool) {
    const auto& main = tool.commands.front();
    auto text = concat(".TH ", tool.name, " 1 \"\" \"cruft ", tool.version,
                       "\" \"User Commands\"\n.ad l\n.SH NAME\n", replace_all(tool.name, "-", "\\-"), " \\- ",
                       roff(without_suffix(before(main.summary, ". "), ".")), "\n.SH SYNOPSIS\n");
    for (const auto& each : tool.commands)
        if (each.verb.empty() || !tool.dispatches())
            text += concat("\\fB", roff(trim(concat(tool.name, ' ', each.verb))), "\\fR [\\fIOPTIONS\\fR] ",
                           roff(each.operands), "\n.br\n");
    text += concat(".SH DESCRIPTION\n", roff(main.summary), "\n.SH OPTIONS\n", options_in_roff(main),
                   tool.verbs().empty() ? "" : ".SH COMMANDS\n");
    for (const auto& each : tool.commands)
        if (!each.verb.empty())
            text += tool.dispatches() ? concat(".TP\n.B ", roff(each.verb), '\n', roff(each.summary),
                                               ": see\n.BR cruft\\-", each.verb, " (1).\n")
                                      : concat(".SS ", roff(each.verb), '\n', roff(each.summary), '\n',
                                               options_in_roff(each));
    text += ".SH EXAMPLES\n";
    for (const auto& each : tool.commands)
        for (const auto& example : each.examples)
            text += concat(".PP\n", roff(example), '\n');
    text += concat(".SH EXIT STATUS\n",
                   tool.usage_exit_code == exit_code_of(failure::usage)
                       ? "That of the program that was run, or else: 0 done, 64 wrong usage, 65 input that "
                         "cannot be understood, 69 something needed is "
                         "unavailable, 70 a fault in cruft, 74 cannot write, 77 blocked by policy, 78 no "
                         "such sandbox on this host, 124 timed out, "
                         "126 not executable, 127 not found."
                       : "0 verified or done, 1 findings or failed tests, 2 wrong input or settings, 3 "
                         "something could not be checked, "
                         "4 a fault or a run that cannot be stored, 130 cancelled.",
                   "\n.SH SEE ALSO\nThe manual, which starts at\n.I share/doc/cruft/README.md\nbelow the "
                   "prefix of the installation.\n");
    return text;
}

} // namespace cruft::manual
