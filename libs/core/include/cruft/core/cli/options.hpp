#pragma once

#include <cruft/core/text/suggest.hpp>

#include <getopt.h>

// getopt_long and not Boost.Program_options, whose set-up of iostreams and locales is a tenth of cruft-wrap's
// whole run.
namespace cruft {

struct option {
    std::string_view name;  ///< A string literal.
    std::string_view value; ///< What the help calls its value; empty for a switch.
    std::string_view help;
    char letter = 0;

    static void fields(auto& self, auto field) {
        field("name", self.name);
        field("value", self.value);
        field("help", self.help);
        field("letter", self.letter != 0 ? concat(self.letter) : "");
    }
};

/// Whether options may follow the first operand, or belong to the program that it names.
enum class operand_style { mixed, command_line };

class arguments {
public:
    bool has(const option& wanted) const { return value(wanted).has_value(); }

    /// The last one given wins.
    std::optional<std::string> value(const option& wanted) const {
        const auto all = values(wanted);
        return all.empty() ? std::nullopt : std::optional(all.back());
    }

    strings values(const option& wanted) const {
        strings found;
        for (const auto& [name, value] : given_)
            if (name == wanted.name)
                found.push_back(value);
        return found;
    }

    /// Of options that exclude each other, the one given last.
    template <class Range>
    std::optional<std::string_view> last_of(const Range& rivals) const {
        for (auto each = given_.rbegin(); each != given_.rend(); ++each)
            if (std::ranges::count(rivals, each->first, &option::name) != 0)
                return each->first;
        return std::nullopt;
    }

    std::optional<std::uint32_t> count(const option& wanted) const {
        const auto text = value(wanted);
        const auto number = text ? parse_number<std::uint32_t>(*text) : std::nullopt;
        if (text && number.value_or(0) == 0)
            throw error(failure::usage, "--", wanted.name, " takes a whole number above 0, not \"", *text,
                        '"');
        return number;
    }

    const strings& operands() const { return operands_; }

    void expect_operands(std::size_t least, std::size_t most, std::string_view what = {}) const {
        if (operands_.size() < least)
            throw error(failure::usage, "missing ", what);
        if (operands_.size() > most)
            throw error(failure::usage, "unexpected argument \"", operands_[most], '"');
    }

    static arguments parse(const std::vector<option>& options, const strings& words, operand_style style) {
        // "-" gives each operand in its place, "+" stops at the first, and ":" keeps getopt quiet.
        std::string letters = style == operand_style::mixed ? "-:" : "+:";
        std::vector<::option> table;
        for (const auto& known : options) {
            table.push_back({known.name.data(), known.value.empty() ? no_argument : required_argument,
                             nullptr, long_option});
            if (known.letter != 0)
                letters += concat(known.letter, known.value.empty() ? "" : ":");
        }
        table.emplace_back();
        std::vector<char*> argv{letters.data()};
        for (const auto& word : words)
            argv.push_back(const_cast<char*>(word.c_str()));

        arguments result;
        optind = 0;
        for (;;) {
            const auto position = static_cast<std::size_t>(std::max(optind, 1) - 1);
            int index = 0;
            const int code = ::getopt_long(static_cast<int>(argv.size()), argv.data(), letters.c_str(),
                                           table.data(), &index);
            if (code == -1)
                break;
            if (code == 1)
                result.operands_.emplace_back(optarg);
            else
                result.given_.emplace_back(identify(options, code, words.at(position)).name,
                                           optarg != nullptr ? optarg : "");
        }
        result.operands_.insert(result.operands_.end(),
                                words.begin() + std::min<std::ptrdiff_t>(optind - 1, std::ssize(words)),
                                words.end());
        return result;
    }

    /// The position of the first word that is neither an option nor an option's value. `--` counts as one.
    static std::size_t first_operand(const std::vector<option>& options, const strings& words) {
        for (std::size_t at = 0; at < words.size(); ++at) {
            const std::string_view word = words[at];
            if (word == "--" || word.size() < 2 || word[0] != '-')
                return at;
            const auto takes_next_word = [&](const option& known) {
                const bool named = word.size() == 2 ? word[1] == known.letter : word.substr(2) == known.name;
                return named && !known.value.empty();
            };
            at += std::ranges::any_of(options, takes_next_word) ? 1U : 0U;
        }
        return words.size();
    }

private:
    static constexpr int long_option = 256;

    /// getopt also takes an abbreviation, which would break once a like-named option is added.
    static const option& identify(const std::vector<option>& options, int code, std::string_view word) {
        const auto name = before(word, "=");
        const auto found = std::ranges::find_if(options, [&](const option& known) {
            return word.starts_with("--") ? name.substr(2) == known.name : code == known.letter;
        });
        if (code == ':')
            throw error(failure::usage, name, " needs a value");
        if (found != options.end() && code == '?')
            throw error(failure::usage, name, " takes no value");
        if (found != options.end())
            return *found;
        strings names;
        for (const auto& known : options)
            names.push_back(concat("--", known.name));
        throw error(failure::usage, "unknown option \"", name, '"',
                    name.size() > 2 ? suggestion(name, names) : "");
    }

    std::vector<std::pair<std::string_view, std::string>> given_;
    strings operands_;
};

} // namespace cruft
