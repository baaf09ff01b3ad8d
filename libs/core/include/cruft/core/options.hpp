#pragma once

#include <cruft/core/suggest.hpp>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <boost/program_options/value_semantic.hpp>

namespace cruft {

struct option {
    std::string_view name;
    std::string_view value; ///< What the help calls its value; empty for a switch.
    std::string_view help;
    char letter = 0;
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

    const strings& operands() const { return operands_; }

    void expect_operands(std::size_t least, std::size_t most, std::string_view what = {}) const {
        if (operands_.size() < least)
            throw error(failure::usage, "missing ", what);
        if (operands_.size() > most)
            throw error(failure::usage, "unexpected argument \"", operands_[most], '"');
    }

    static arguments parse(const std::vector<option>& options, const strings& words, operand_style style) {
        namespace po = boost::program_options;
        arguments result;
        if (words.empty() || (style == operand_style::command_line && words.front() == "--")) {
            // The commonest call of cruft-wrap has no options, and so skips the cost of a parser.
            result.operands_.assign(words.begin() + (words.empty() ? 0 : 1), words.end());
            return result;
        }
        const auto end = style == operand_style::mixed ? words.size() : first_operand(options, words);
        const auto rest = words.begin() + static_cast<std::ptrdiff_t>(end);
        try {
            const auto description = describe(options);
            const auto parsed =
                po::command_line_parser(strings(words.begin(), rest))
                    .options(description)
                    .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
                    .run();
            for (const auto& item : parsed.options) {
                if (item.string_key.empty())
                    result.operands_.push_back(item.value.at(0));
                else
                    result.given_.emplace_back(item.string_key, item.value.empty() ? "" : item.value.front());
            }
        } catch (const po::unknown_option& unknown) {
            reject_unknown(options, before(unknown.get_option_name(), "="));
        } catch (const po::error& invalid) {
            throw error(failure::usage, invalid.what());
        }
        result.operands_.insert(result.operands_.end(), rest + (rest != words.end() && *rest == "--" ? 1 : 0),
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
    static boost::program_options::options_description describe(const std::vector<option>& options) {
        boost::program_options::options_description description;
        for (const auto& known : options) {
            const auto names = known.letter != 0 ? concat(known.name, ',', known.letter) : concat(known.name);
            if (known.value.empty())
                description.add_options()(names.c_str(), "");
            else
                description.add_options()(names.c_str(), new boost::program_options::untyped_value(), "");
        }
        return description;
    }

    [[noreturn]] static void reject_unknown(const std::vector<option>& options, std::string_view word) {
        strings names;
        for (const auto& known : options)
            names.push_back(concat("--", known.name));
        throw error(failure::usage, "unknown option \"", word, '"',
                    word.size() > 2 ? suggestion(word, names) : "");
    }

    std::vector<std::pair<std::string, std::string>> given_;
    strings operands_;
};

} // namespace cruft
