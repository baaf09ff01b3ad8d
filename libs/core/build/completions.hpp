#pragma once

#include "described_tool.hpp"

#include <cruft/core/text/quote.hpp>

// In each shell: find the verb, offer its options, and leave values and operands to the completion of file
// names.
namespace cruft::manual {

inline std::string bash_completion(const described_tool& tool) {
    const auto function = '_' + replace_all(tool.name, "-", "_");
    auto text = concat(function, "() {\n    local at verb= verbs=", sh_quote(join(tool.verbs(), " ")),
                       R"( options valued
    COMPREPLY=()
    for ((at = 1; at < COMP_CWORD; at++)); do
        [[ ${COMP_WORDS[at]} == -- ]] && return
        [[ -z $verb && " $verbs " == *" ${COMP_WORDS[at]} "* ]] && verb=${COMP_WORDS[at]}
)",
                       tool.dispatches() ? R"(        if [[ $verb ]]; then
            declare -F "_cruft_$verb" >/dev/null || . "${BASH_SOURCE[0]%/*}/cruft-$verb" 2>/dev/null || return
            local COMP_WORDS=("${COMP_WORDS[@]:at}") COMP_CWORD=$((COMP_CWORD - at))
            "_cruft_$verb" "$@"
            return
        fi
)"
                                         : "",
                       "    done\n    case $verb in\n");
    for (const auto& command : tool.commands) {
        strings options, valued;
        for (const auto& each : command.options)
            for (const auto& spelling : each.spellings()) {
                options.push_back(spelling);
                if (!each.value.empty())
                    valued.push_back(spelling);
            }
        text += concat("    ", sh_quote(command.verb), ") options=", sh_quote(join(options, " ")),
                       " valued=", sh_quote(join(valued, " ")), " ;;\n");
    }
    return concat(text, R"sh(    esac
    [[ " $valued = " == *" $3 "* ]] && return
    [[ $2 == -* ]] || { [[ $verb ]] && return; options=$verbs; }
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$2")
}
complete -o default -F )sh",
                  function, ' ', tool.name, '\n');
}

inline std::string zsh_specification(const described_option& option, const std::string& spelling) {
    const auto help = concat('[', replace_all(replace_all(option.help, "]", "\\]"), ":", "\\:"), ']');
    if (option.value.empty())
        return concat('*', spelling, help);
    return concat('*', spelling, spelling.size() > 2 ? "=" : "+", help, ':',
                  replace_all(option.value, ":", "\\:"), ":_files");
}

inline std::string zsh_completion(const described_tool& tool) {
    auto text = concat("#compdef ", tool.name, "\nlocal -a verbs=(", join(tool.verbs(), " "), R"()
local at verb=
for ((at = 2; at < CURRENT; at++)); do
    (($verbs[(Ie)$words[at]])) || continue
    verb=$words[at]
    shift $((at - 1)) words
    ((CURRENT -= at - 1))
    break
done
case $verb in
)");
    for (const auto& command : tool.commands) {
        text += concat(sh_quote(command.verb), ')');
        if (tool.dispatches() && !command.verb.empty()) {
            text += " words[1]=cruft-$verb; _normal ;;\n";
            continue;
        }
        text += " _arguments -S";
        for (const auto& each : command.options)
            for (const auto& spelling : each.spellings())
                text += " \\\n    " + sh_quote(zsh_specification(each, spelling));
        text += command.verb.empty() && !tool.verbs().empty()
                    ? " \\\n    '*:operand:{compadd -a verbs || _files}' ;;\n"
                    : " \\\n    '*:operand:_files' ;;\n";
    }
    return text + "esac\n";
}

inline std::string fish_completion(const described_tool& tool) {
    const auto has_verb = "__fish_seen_subcommand_from " + join(tool.verbs(), " ");
    const auto start = [&](const std::string& condition) {
        return concat("complete -c ", tool.name, tool.verbs().empty() ? "" : " -n " + fish_quote(condition));
    };
    std::string text;
    for (const auto& command : tool.commands) {
        if (!command.verb.empty())
            text += concat(start("not " + has_verb), " -a ", command.verb, " -d ",
                           fish_quote(command.summary), '\n');
        if (!tool.dispatches() || command.verb.empty())
            for (const auto& each : command.options)
                text += concat(start(command.verb.empty() ? "not " + has_verb
                                                          : "__fish_seen_subcommand_from " + command.verb),
                               " -l ", each.name, each.letter.empty() ? "" : " -s ", each.letter,
                               each.value.empty() ? "" : " -r", " -d ", fish_quote(each.help), '\n');
    }
    if (tool.dispatches())
        text += concat(
            start(has_verb), " -a ",
            fish_quote(
                R"((complete -C (commandline -cp | string replace -r '^\S+\s+(-C\s+\S+\s+)?' cruft-)))"),
            '\n');
    return text;
}

} // namespace cruft::manual
