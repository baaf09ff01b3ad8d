#pragma once

#include <cruft/core/cli/options.hpp>
#include <cruft/core/cli/terminal.hpp>
#include <cruft/core/json/write.hpp>

// The frame of every binary: verbs, help, version, and the way in which errors are told.
namespace cruft {

inline constexpr std::string_view product_version = "0.1.0";

inline constexpr option help_option{"help", "", "Show this help", 'h'};
inline constexpr option version_option{"version", "", "Show the version"};
inline constexpr option no_colour_option{"no-color", "", "Never colour the output"};
inline constexpr option json_option{"json", "", "Print one JSON document on stdout"};
inline constexpr option directory_option{"directory", "DIR", "Work as if started in DIR", 'C'};
inline constexpr option verbose_option{"verbose", "", "List everything, however long", 'v'};
inline constexpr option dry_run_option{"dry-run", "", "Show the changes and make none"};

/// What a command is run with.
struct invocation {
    std::string_view tool;
    std::string_view verb;
    arguments args;
    console out;
    console err;
    std::string called{}; ///< The path or name by which the tool was started.

    bool wants_json() const { return args.has(json_option); }
    void print(json::value document) const { out.write(json_line(std::move(document))); }

    /// The tool's one JSON document. `list` takes a `field`, as a record's `fields` does.
    template <class List>
    void print_fields(List list) const {
        print(json_document(tool, nested{list}));
    }
};

struct command {
    std::string_view verb; ///< Empty for what the tool does when given no verb.
    std::string_view operands;
    std::string_view summary;
    std::vector<option> options;
    std::vector<std::string_view> examples;
    int (*run)(const invocation&);
    operand_style style = operand_style::mixed;
    bool listed = true;

    static void fields(auto& self, auto field) {
        field("verb", self.verb);
        field("operands", self.operands);
        field("summary", self.summary);
        field("options", self.options);
        field("examples", self.examples);
    }
};

class tool {
public:
    /// The first command is the one without a verb.
    tool(std::string_view name, std::vector<command> commands, int (*code_of)(failure) = exit_code_of)
        : name_(name), commands_(std::move(commands)), code_of_(code_of) {
        for (auto& each : commands_)
            each.options.insert(each.options.end(), {no_colour_option, help_option, version_option});
    }

    int main(int argc, char** argv) const {
        strings words(argv + std::min(argc, 1), argv + argc);
        if (words == strings{"--describe"})
            return write_all(STDOUT_FILENO, json_line(description())) ? 0 : code_of_(failure::cannot_write);
        const command& chosen = take_verb(words);
        try {
            return run(chosen, words, argc > 0 ? argv[0] : "");
        } catch (const error& problem) {
            return complain(chosen, words, problem);
        } catch (const boost::system::system_error& problem) {
            boost::system::error_code is_deleted;
            fs::current_path(is_deleted);
            return complain(
                chosen, words,
                error(failure::cannot_write, is_deleted == problem.code()
                                                 ? "the current folder has been deleted; change to another"
                                                 : problem.what()));
        } catch (const std::exception& problem) {
            return complain(chosen, words, error(failure::internal, problem.what()));
        }
    }

private:
    /// What the build makes the man page and the completions of, so that they cannot drift.
    json::object description() const {
        auto document = json_document(name_);
        document["version"] = product_version;
        document["usage_exit_code"] = code_of_(failure::usage);
        json::array commands;
        for (const auto& each : commands_)
            if (each.listed)
                commands.push_back(to_json(each));
        document["commands"] = std::move(commands);
        return document;
    }

    const command& take_verb(strings& words) const {
        std::vector<option> options;
        for (const auto& each : commands_)
            options.insert(options.end(), each.options.begin(), each.options.end());
        const auto at = arguments::first_operand(options, words);
        for (const auto& each : commands_) {
            if (at < words.size() && !each.verb.empty() && words[at] == each.verb) {
                words.erase(words.begin() + static_cast<std::ptrdiff_t>(at));
                return each;
            }
        }
        return commands_.front();
    }

    int run(const command& chosen, const strings& words, const char* called) const {
        const auto args = arguments::parse(chosen.options, words, chosen.style);
        const bool colour = !args.has(no_colour_option);
        const invocation call{
            name_, chosen.verb, args, console(STDOUT_FILENO, colour), console(STDERR_FILENO, colour), called};
        if (args.has(help_option)) {
            print_help(chosen, call.out);
            return 0;
        }
        if (args.has(version_option)) {
            call.out.line(name_, ' ', product_version);
            return 0;
        }
        if (chosen.operands.empty() && !args.operands().empty())
            reject_operand(chosen, args.operands().front());
        for (const auto& directory : args.values(directory_option))
            if (::chdir(directory.c_str()) != 0)
                throw_errno(failure::usage, "-C ", directory);
        return chosen.run(call);
    }

    [[noreturn]] void reject_operand(const command& chosen, const std::string& word) const {
        std::vector<std::string_view> verbs;
        for (const auto& each : commands_)
            if (each.listed && chosen.verb.empty())
                verbs.push_back(each.verb);
        throw error(failure::usage, verbs.size() > 1 ? "unknown command \"" : "unexpected argument \"", word,
                    '"', suggestion(word, verbs));
    }

    std::string call_of(const command& which) const {
        return concat(name_, which.verb.empty() ? "" : " ", which.verb);
    }

    void print_help(const command& chosen, const console& out) const {
        out.line("Usage: ", call_of(chosen), " [OPTIONS]", chosen.operands.empty() ? "" : " ",
                 chosen.operands);
        out.line();
        out.line(chosen.summary);
        const auto heading = [&](const char* title) {
            out.line();
            out.line(styled{tone::strong, title});
        };
        if (chosen.verb.empty() && std::ranges::count(commands_, true, &command::listed) > 1) {
            heading("Commands, each with its own --help:");
            for (const auto& each : commands_)
                if (each.listed && !each.verb.empty())
                    out.line("  ", padded(each.verb, 10), each.summary);
        }
        heading("Options:");
        for (const auto& each : chosen.options) {
            const auto letter = each.letter != 0 ? concat('-', each.letter, ", ") : "    ";
            out.line("  ", padded(concat(letter, "--", each.name, ' ', each.value), 28), ' ', each.help);
        }
        heading("Examples:");
        for (const auto example : chosen.examples)
            out.line("  ", example);
    }

    int complain(const command& chosen, const strings& words, const error& problem) const {
        const console err(STDERR_FILENO, false);
        err.line(name_, ": ", problem.what());
        if (problem.kind() == failure::usage)
            err.line("Try '", call_of(chosen), " --help'.");
        if (asked_for_json(chosen, words)) {
            auto document = json_document(name_);
            document["error"] = {{"code", name_of(problem.kind())}, {"message", problem.what()}};
            write_all(STDOUT_FILENO, json_line(document));
        }
        return code_of_(problem.kind());
    }

    /// Read from the words, since the error may be that they cannot be parsed.
    static bool asked_for_json(const command& chosen, const strings& words) {
        const auto end = chosen.style == operand_style::mixed
                             ? words.size()
                             : arguments::first_operand(chosen.options, words);
        return std::ranges::count(chosen.options, json_option.name, &option::name) != 0 &&
               static_cast<std::size_t>(std::ranges::find(words, "--json") - words.begin()) < end;
    }

    std::string_view name_;
    std::vector<command> commands_;
    int (*code_of_)(failure);
};

} // namespace cruft
