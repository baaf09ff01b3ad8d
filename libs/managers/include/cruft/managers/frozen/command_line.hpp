#pragma once

#include <cruft/core/error.hpp>
#include <cruft/managers/frozen/grammar.hpp>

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
    bool is_frozen = false;
    bool is_global = false;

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

/// Takes the option at `word`, and leaves `word` behind it.
inline argument take_option(word_iterator& word, word_iterator end, bool is_valued) {
    argument option{std::string(before(*word, "=")), std::string(after(*word, "=")), {*word}};
    if (++word != end && is_valued)
        option.words.push_back(option.value = *word++);
    return option;
}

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
        settle();
        return std::move(line_);
    }

private:
    void take_options(std::string_view also_valued = "") {
        while (word_ != end_ && word_->starts_with('-') && *word_ != "--") {
            const bool is_valued = rules_.takes_value(*word_) || is_listed(*word_, also_valued);
            line_.arguments.push_back(take_option(word_, end_, is_valued));
        }
    }

    /// Whether the word that has just been taken for a verb may be the value of an option that is not known.
    bool may_be_value() const {
        if (line_.arguments.empty() || is_listed(line_.verb_words.back(), "run exec"))
            return false;
        const auto& last = line_.arguments.back().words;
        return last.size() == 1 && !contains(last.front(), "=") && !rules_.is_flag(last.front());
    }

    bool has_install_ahead() const {
        return std::any_of(word_, end_,
                           [&](const std::string& word) { return installs(rules_.action_of(word)); });
    }

    void take_verb() {
        for (take_options(); word_ != end_; take_options()) {
            if (*word_ == "--") {
                ++word_;
                continue;
            }
            verb_ = line_.verb_words.emplace_back(*word_++);
            const bool is_doubtful = may_be_value();
            if (is_listed(verb_, rules_.named_prefixes) && word_ != end_) {
                line_.verb_words.push_back(*word_++);
            } else if (is_listed(verb_, rules_.global_prefixes)) {
                line_.is_global = true;
            } else if (!is_listed(verb_, rules_.prefixes)) {
                take_second_word();
                line_.kind = rules_.action_of(verb_);
                if (!installs(line_.kind) && (is_doubtful || is_listed(verb_, rules_.running_other_verbs)) &&
                    has_install_ahead())
                    line_.kind = action::unguarded;
                return;
            }
        }
        if (line_.verb_words.empty() && rules_.installs_without_verb && !is_asked("-v --version"))
            line_.verb_words = {verb_ = "install"};
        line_.kind = line_.verb_words.empty() ? action::own_work : rules_.action_of(verb_);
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
        return std::ranges::any_of(
            line_.arguments, [&](const argument& each) { return is_listed(each.words.front(), names); });
    }

    void settle() {
        line_.is_global |= line_.has(rules_.global_options);
        if (line_.kind == action::install && !line_.operands().empty())
            line_.kind = action::add;
        if (line_.kind == action::own_work && line_.has(rules_.installing_options))
            line_.kind = action::keep_tree;
        if (line_.kind != action::other && is_asked("-h --help"))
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
};

} // namespace detail

/// `program` is the name that was typed, and `words` follow it.
inline command_line parse_command_line(const grammar& rules, std::string_view program, strings words) {
    if (is_listed(program, rules.tool_programs))
        words.emplace(words.begin(), before(rules.runs_tool, " "));
    return detail::command_line_parser(rules, words).parse();
}

} // namespace cruft::managers::frozen
