#pragma once

#include <cruft/core/error.hpp>
#include <cruft/managers/frozen/grammar.hpp>

#include <span>

// The command lines of pnpm, yarn and bun, as far as cruft needs them understood. Read `parse_command_line`
// first.
namespace cruft::managers::frozen {

/// An option with its value, or an operand.
struct argument {
    std::string name; ///< With its dashes. Empty for an operand.
    std::string value;
    strings words; ///< As it was typed.
};

struct command_line {
    action kind = action::other;
    strings verb_words{};
    std::vector<argument> arguments{}; ///< All else, in its order, since an unknown option may have a value.
    strings tool_words{};              ///< The tool that is to be run, and its own arguments.
    strings rest{};                    ///< What follows a script's name, or a verb such as `run`.
    bool is_frozen = false;
    bool is_global = false;
    bool is_verb_in_doubt = false; ///< It may be an option's value, or a word for the code that is run.

    const argument* find(std::string_view names) const {
        const auto found = std::find_if(arguments.rbegin(), arguments.rend(),
                                        [&](const argument& each) { return is_listed(each.name, names); });
        return found == arguments.rend() ? nullptr : &*found;
    }
    bool has(std::string_view names) const { return find(names) != nullptr; }

    strings values_of(std::string_view names) const {
        strings values;
        for (const auto& each : arguments)
            if (is_listed(each.name, names))
                values.push_back(each.value);
        return values;
    }

    strings operands() const {
        return words_where([](const std::string& name) { return name.empty(); });
    }

    template <class Predicate>
    strings words_where(Predicate is_kept) const {
        strings words;
        for (const auto& each : arguments)
            if (is_kept(each.name))
                words.insert(words.end(), each.words.begin(), each.words.end());
        return words;
    }
};

namespace detail {

using word_iterator = strings::const_iterator;

class command_line_parser {
public:
    command_line_parser(const grammar& rules, const strings& words)
        : rules_(rules), word_(words.begin()), end_(words.end()) {}

    command_line parse() && {
        take_verb();
        if (line_.kind == action::run_tool || line_.kind == action::create)
            take_tool();
        else if (line_.kind != action::other)
            take_arguments();
        line_.rest.assign(word_, end_);
        settle();
        return std::move(line_);
    }

private:
    bool has_word(bool is_option) const {
        return word_ != end_ && is_option == (word_->starts_with('-') && word_->size() > 1);
    }

    void take_option(const std::string& word, std::string_view also_valued) {
        auto& option = line_.arguments.emplace_back(
            argument{std::string(before(word, "=")), std::string(after(word, "=")), {word}});
        // Some managers let any switch be followed by its setting.
        const bool may_have_value =
            has_word(false) && !contains(word, "=") &&
            (is_listed(word, rules_.optionally_valued) || is_listed(*word_, "true false") ||
             (word == "--color" && is_listed(*word_, "always auto never")));
        if (may_have_value || (word_ != end_ && (rules_.takes_value(word) || is_listed(word, also_valued))))
            option.words.push_back(option.value = *word_++);
    }

    /// Letters may be written together, and the last may have its value attached.
    void take_letters(const std::string& word, std::string_view also_valued) {
        for (std::size_t at = 1; at < word.size(); ++at) {
            const auto name = concat('-', word[at]);
            const auto rest = word.substr(at + 1);
            if (rest.empty())
                return take_option(name, also_valued);
            if (rest.starts_with('=') || rules_.takes_value(name) || is_listed(name, also_valued))
                return line_.arguments.push_back(
                    {name, std::string(without_prefix(rest, "=")), {name + rest}});
            line_.arguments.push_back({name, "", {name}});
        }
    }

    void take_options(std::string_view also_valued = "") {
        while (has_word(true) && *word_ != "--") {
            const auto& word = *word_++;
            word.starts_with("--") ? take_option(word, also_valued) : take_letters(word, also_valued);
        }
    }

    /// Whether the word that has just been taken for a verb may be the value of an option that is not known.
    bool may_be_value() const {
        if (line_.arguments.empty() || is_listed(line_.verb_words.back(), "run exec"))
            return false;
        const auto& last = line_.arguments.back().words;
        return last.size() == 1 && !contains(last.front(), "=") && !rules_.is_flag(last.front());
    }

    /// Whether the manager could run something else than the verb says.
    bool is_verb_in_doubt(bool is_possibly_value) const {
        const bool has_operand_ahead =
            std::any_of(word_, end_, [](const std::string& word) { return !word.starts_with('-'); });
        return line_.has(rules_.evaluating_options) ||
               (is_possibly_value && (has_operand_ahead || rules_.installs_without_verb));
    }

    bool follows_value() const {
        return std::ranges::any_of(line_.arguments,
                                   [](const argument& each) { return each.words.size() > 1; });
    }

    bool has_install_ahead() const {
        const bool runs_verbs = is_listed(verb_, rules_.running_other_verbs);
        std::string previous;
        for (const auto& word : std::span(word_, end_)) {
            if (installs(rules_.action_of(word)) || installs(rules_.action_of(concat(previous, '+', word))) ||
                (runs_verbs && is_listed(before(word, "="), rules_.installing_options)))
                return true;
            if (!word.starts_with('-'))
                previous = word;
        }
        return false;
    }

    bool is_taken_for_folder(const std::string& word) const {
        return rules_.takes_leading_folder && !word.starts_with('@') &&
               (contains(word, "/") || is_listed(word, ". .."));
    }

    void take_name_after_prefix() {
        for (take_options(); word_ != end_ && *word_ == "--"; take_options())
            ++word_;
        if (word_ != end_)
            line_.verb_words.push_back(*word_++);
    }

    void take_verb() {
        if (has_word(false) && is_taken_for_folder(*word_)) {
            line_.arguments.push_back({std::string(rules_.directory_options), *word_, {*word_}});
            ++word_;
        }
        for (take_options(); word_ != end_; take_options()) {
            if (word_->empty() || *word_ == "--") {
                ++word_;
                continue;
            }
            verb_ = line_.verb_words.emplace_back(*word_++);
            const bool is_doubtful = may_be_value();
            if (is_listed(verb_, rules_.named_prefixes) && word_ != end_) {
                take_name_after_prefix();
            } else if (is_taken_for_folder(verb_)) {
                // Any command may follow a further folder, and none means an install.
                line_.is_verb_in_doubt = true;
                const bool has_verb = std::any_of(word_, end_, [&](const std::string& word) {
                    return !word.starts_with('-') && !is_taken_for_folder(word);
                });
                line_.kind = has_verb && !has_install_ahead() ? action::other : action::unguarded;
                return;
            } else if (is_listed(verb_, rules_.global_prefixes)) {
                line_.is_global = true;
            } else if (!is_listed(verb_, rules_.prefixes)) {
                line_.is_verb_in_doubt = is_verb_in_doubt(is_doubtful);
                may_run_other_ = line_.is_verb_in_doubt || (rules_.takes_first_word && follows_value());
                take_repeated_verb();
                take_second_word();
                line_.kind = rules_.action_of(verb_);
                if (line_.kind == action::own_work && may_run_other_)
                    line_.kind = action::other;
                if (!installs(line_.kind) && (is_doubtful || is_listed(verb_, rules_.running_other_verbs)) &&
                    has_install_ahead())
                    line_.kind = action::unguarded;
                return;
            }
        }
        if (line_.verb_words.empty() && rules_.installs_without_verb && !is_asked("-v --version"))
            line_.verb_words = {verb_ = "install"};
        // An option alone may be code to run.
        const bool only_tells =
            line_.arguments.empty() || (line_.arguments.size() == 1 && is_asked("-v --version -h --help"));
        line_.kind = line_.verb_words.empty() && only_tells ? action::own_work : rules_.action_of(verb_);
    }

    /// As in `workspaces foreach -A npm publish`. After an unknown option, any word could be a script's name.
    void take_repeated_verb() {
        if (!is_listed(verb_, rules_.running_other_verbs) || word_ == end_ || *word_ != "foreach")
            return;
        const auto is_flag = [&](const std::string& word) {
            const auto is_known = [&](char letter) {
                return is_listed(concat('-', letter), rules_.repeating_flags);
            };
            return word.starts_with("--") ? is_listed(before(word, "="), rules_.repeating_flags)
                                          : word.size() > 1 && std::ranges::all_of(word.substr(1), is_known);
        };
        auto next = word_ + 1;
        for (; next != end_ && next->starts_with('-'); ++next) {
            const bool is_valued = is_listed(before(*next, "="), rules_.valued_repeating_options);
            if (is_valued ? !contains(*next, "=") && ++next == end_ : !is_flag(*next))
                return;
        }
        if (next == end_ || !is_listed(*next, rules_.repeated_own_work))
            return;
        verb_ = line_.verb_words.emplace_back(*next);
        word_ = next + 1;
    }

    void take_second_word() {
        const auto next =
            std::find_if(word_, end_, [](const std::string& word) { return !word.starts_with('-'); });
        if (next == end_ || rules_.action_of(concat(verb_, '+', *next)) == action::other)
            return;
        take_options();
        if (word_ == next)
            verb_ += '+' + line_.verb_words.emplace_back(*word_++);
    }

    void take_tool() {
        take_options(rules_.valued_tool_options);
        line_.tool_words.assign(word_ != end_ && *word_ == "--" ? word_ + 1 : word_, end_);
    }

    void take_arguments() {
        for (take_options(); word_ != end_; take_options()) {
            if (*word_ != "--")
                line_.arguments.push_back({"", *word_, {*word_}});
            ++word_;
        }
    }

    bool is_asked(std::string_view names) const {
        const auto* const last = line_.find(concat(names, " --no-help --no-version"));
        return last != nullptr && last->words.size() == 1 && is_listed(last->words.front(), names);
    }

    void settle() {
        const auto* global = line_.find(concat(rules_.global_options, " --no-global"));
        line_.is_global |= global != nullptr && global->name != "--no-global" && global->value != "false";
        if (is_listed(verb_, rules_.unguarded_with_operands) && !line_.operands().empty())
            line_.kind = action::unguarded;
        if (line_.kind == action::install && !line_.operands().empty())
            line_.kind = action::add;
        if (line_.kind == action::own_work && line_.has(rules_.installing_options))
            line_.kind = action::keep_tree;
        if (line_.kind >= action::install && line_.kind <= action::dedupe &&
            line_.has(rules_.checking_options))
            line_.kind = action::keep_tree;
        const bool asks_version =
            line_.kind == action::run_tool && line_.tool_words.empty() && is_asked("-v --version");
        if (line_.kind != action::other && (asks_version || is_asked("-h --help")) && !may_run_other_)
            line_.kind = action::own_work;
        const auto* freezing = line_.find(rules_.freezing_options);
        line_.is_frozen =
            line_.kind == action::install &&
            (is_listed(verb_, rules_.frozen_installs) || (freezing != nullptr && freezing->value != "false"));
    }

    const grammar& rules_;
    word_iterator word_, end_;
    std::string verb_;
    command_line line_;
    bool may_run_other_ = false; ///< The manager may take the verb for a script, or for no verb at all.
};

} // namespace detail

/// `program` is the name that was typed, and `words` follow it.
inline command_line parse_command_line(const grammar& rules, std::string_view program, strings words) {
    if (is_listed(program, rules.tool_programs))
        words.emplace(words.begin(), before(rules.runs_tool, " "));
    return detail::command_line_parser(rules, words).parse();
}

} // namespace cruft::managers::frozen
