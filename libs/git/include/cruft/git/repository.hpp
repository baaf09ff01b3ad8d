#pragma once

#include <cruft/process/collect.hpp>
#include <cruft/process/locate.hpp>

// The one place that starts git, with every program that a repository could name turned off.
namespace cruft::git {

using settings = std::vector<std::pair<std::string, std::string>>;

struct call {
    strings words;
    std::string input{};
    settings config{};        ///< Passed in the environment, where no other user can read it.
    strings variables{};      ///< As NAME=VALUE.
    bool may_connect = false; ///< Only for a repository whose configuration is cruft's own.
};

/// Its message quotes git, and so whatever file git was led to read.
struct failed : error {
    failed(std::string_view verb, std::string_view cause)
        : error(failure::unavailable, "git ", verb, " failed: ", cause),
          summary(concat("git ", verb, " failed")) {}

    std::string summary; ///< It quotes nothing.
};

inline std::optional<fs::path> find_program() {
    return process::find_in(process::search_path(), "git",
                            [](const fs::path& path) { return path.is_absolute(); });
}

/// The nearest folder at or above a path that has a `.git`.
inline std::optional<fs::path> top_around(fs::path folder) {
    for (; !status_of(folder / ".git"); folder = folder.parent_path())
        if (!folder.has_relative_path())
            return std::nullopt;
    return folder;
}

class repository {
public:
    /// May put git behind another program, such as a sandbox.
    using launcher = std::function<process::launch(process::launch)>;

    explicit repository(fs::path top, const process::cancellation* stop = nullptr, launcher through = {},
                        std::chrono::milliseconds timeout = std::chrono::minutes(10))
        : top_(std::move(top)), stop_(stop), through_(std::move(through)), timeout_(timeout) {}

    const fs::path& top() const { return top_; }

    /// Lets one filter run, by a command of the caller's own. The launcher must confine it.
    void allow_filter(const std::string& name, const std::string& command, const settings& more) {
        allowed_ = more;
        allowed_.insert(allowed_.end(), {{concat("filter.", name, ".process"), command},
                                         {concat("filter.", name, ".required"), "true"}});
    }

    process::collected attempt(call wanted, std::size_t most_bytes = max_input_bytes) const {
        if (!filters_)
            filters_ = filters_off();
        wanted.config.insert(wanted.config.end(), filters_->begin(), filters_->end());
        wanted.config.insert(wanted.config.end(), allowed_.begin(), allowed_.end());
        return start(wanted, most_bytes);
    }

    /// Its output. Any other status than 0 is an error.
    std::string run(const call& wanted) const {
        auto result = attempt(wanted);
        if (!result.ended.succeeded() || result.output.is_cut())
            throw failure_of(wanted, result);
        return std::move(result.output.head);
    }

    /// The one line that git answers with, if it succeeds.
    std::optional<std::string> ask(strings words, std::string input = {}) const {
        const auto result = start({std::move(words), std::move(input)}, max_input_bytes);
        return result.ended.succeeded() ? std::optional<std::string>(without_suffix(result.output.head, "\n"))
                                        : std::nullopt;
    }

    /// The names that a command prints under `-z`.
    strings list(const call& wanted) const {
        const auto text = run(wanted);
        const auto names = split(text, '\0');
        return {names.begin(), names.end() - 1};
    }

    std::optional<std::string> commit_of(std::string_view revision) const {
        return ask({"rev-parse", "--quiet", "--verify", "--end-of-options", concat(revision, "^{commit}")});
    }

    std::optional<std::string> branch() const { return ask({"symbolic-ref", "--quiet", "--short", "HEAD"}); }

    fs::path objects() const {
        return std::string(trim(run({{"rev-parse", "--path-format=absolute", "--git-path", "objects"}})));
    }

    /// Looking into a submodule would start a git that obeys that one's configuration.
    bool is_dirty() const {
        return !run({{"status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"}})
                    .empty();
    }

    static failed failure_of(const call& wanted, const process::collected& result) {
        const auto& verb = wanted.words.front();
        if (result.ended.how == process::outcome::ending::timed_out)
            return {verb, "it took too long"};
        if (result.output.is_cut())
            return {verb, "it printed too much"};
        return {verb, replace_all(trim(result.errors.head).substr(0, 1000), "\n", "; ")};
    }

private:
    settings filters_off() const {
        settings off;
        const auto names = ask({"config", "-z", "--name-only", "--get-regexp", "^filter\\."}).value_or("");
        for (const auto name : split(names, '\0'))
            for (const char* key : {"clean", "smudge", "process", "required"})
                if (!name.empty())
                    off.emplace_back(concat(name.substr(0, name.rfind('.') + 1), key), "");
        return off;
    }

    environment variables_for(const call& wanted) const {
        auto variables = environment::current();
        variables.unset_if([](std::string_view name) {
            return name.starts_with("GIT_") && !name.starts_with("GIT_SS") &&
                   !is_one_of(name, {"GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH"});
        });
        auto entries = wanted.variables;
        entries.insert(
            entries.end(),
            {"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1",
             "GIT_NO_REPLACE_OBJECTS=1", concat("GIT_WORK_TREE=", top_), concat("GIT_DIR=", top_ / ".git"),
             wanted.may_connect ? "GIT_ALLOW_PROTOCOL=https:http:ssh:file" : "GIT_ALLOW_PROTOCOL=none"});
        settings config{{"core.fsmonitor", "false"},
                        {"core.hooksPath", "/dev/null"},
                        {"core.quotePath", "false"},
                        {"gc.auto", "0"},
                        {"maintenance.auto", "false"},
                        {"submodule.recurse", "false"},
                        {"commit.gpgSign", "false"},
                        {"log.showSignature", "false"},
                        {"color.ui", "false"},
                        {"diff.submodule", "short"},
                        {"core.alternateRefsCommand", "true"}};
        config.insert(config.end(), wanted.config.begin(), wanted.config.end());
        entries.push_back(concat("GIT_CONFIG_COUNT=", config.size()));
        for (std::size_t index = 0; index < config.size(); ++index) {
            entries.push_back(concat("GIT_CONFIG_KEY_", index, '=', config[index].first));
            entries.push_back(concat("GIT_CONFIG_VALUE_", index, '=', config[index].second));
        }
        for (const auto& entry : entries)
            variables.set(before(entry, "="), after(entry, "="));
        return variables;
    }

    process::collected start(const call& wanted, std::size_t most_bytes) const {
        const auto program = find_program();
        if (!program)
            throw error(failure::unavailable, "git is not installed");
        process::launch target{
            *program, {"git", "--no-pager", wanted.words.front()}, variables_for(wanted), top_};
        // No setting turns these off.
        if (wanted.words.front() == "diff")
            target.argv.insert(target.argv.end(),
                               {"--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"});
        target.argv.insert(target.argv.end(), wanted.words.begin() + 1, wanted.words.end());
        return process::collect(through_ ? through_(target) : target,
                                {.timeout = timeout_, .head_bytes = most_bytes, .stop = stop_}, wanted.input);
    }

    fs::path top_;
    const process::cancellation* stop_;
    launcher through_;
    std::chrono::milliseconds timeout_;
    mutable std::optional<settings> filters_;
    settings allowed_;
};

} // namespace cruft::git
