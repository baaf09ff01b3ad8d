#pragma once

#include <cruft/managers/npm/config.hpp>
#include <cruft/process/collect.hpp>

namespace cruft::managers::npm {

/// The user's own npm.
class client {
public:
    explicit client(const fs::path& program, environment variables = environment::current())
        : program_(normal_path(program)), variables_(std::move(variables)) {}

    const fs::path& program() const { return program_; }

    process::launch launch(strings words) const {
        words.insert(words.begin(), program_.native());
        return {program_, std::move(words), variables_};
    }

    packages::version version() const {
        const auto known = version_of(program_);
        return packages::version::parse(known ? *known : answer(launch({"--version"})))
            .value_or(packages::version());
    }

    bool is_at_least(std::uint64_t major) const { return version().numbers[0] >= major; }

    /// The folder that holds the node_modules of global installs.
    fs::path global_root(const std::vector<setting>& settings) const {
        command_line question{.verb_word = "root", .settings = settings};
        question.set("json", "false");
        question.set("global", "true");
        return fs::path(answer(launch(question.words()))).parent_path();
    }

    /// It keeps the terminal, since git may ask for a password there.
    static process::collected run(const process::launch& command) {
        auto result = process::collect(command, {.keeps_terminal = true});
        if (result.ended.how == process::outcome::ending::not_started)
            throw process::start_failure(command.program.native(), result.ended.value);
        return result;
    }

private:
    static std::string answer(const process::launch& question) {
        const auto result = run(question);
        if (!result.ended.succeeded() || trim(result.output.head).empty())
            throw error(failure::unavailable, "\"npm ", question.argv.at(1),
                        "\" failed: ", before(trim(result.errors.head), "\n"));
        return std::string(trim(result.output.head));
    }

    fs::path program_;
    environment variables_;
};

} // namespace cruft::managers::npm
