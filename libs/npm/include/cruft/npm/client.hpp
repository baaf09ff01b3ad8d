#pragma once

#include <cruft/core/atomic_file.hpp>
#include <cruft/core/json.hpp>
#include <cruft/npm/config.hpp>
#include <cruft/process/capture.hpp>

namespace cruft::npm {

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

    int major_version() const {
        const auto known = version_of(program_);
        return parse_number<int>(before(known ? *known : answer(launch({"--version"})), ".")).value_or(0);
    }

    /// The folder that holds the node_modules of global installs.
    fs::path global_root(const std::vector<setting>& settings) const {
        command_line question{.verb_word = "root", .settings = settings};
        question.set("json", "false");
        question.set("global", "true");
        return fs::path(answer(launch(question.words()))).parent_path();
    }

    /// The registry that npm uses when none is configured. Asking takes a start of npm, so the answer is
    /// kept.
    const std::string& default_registry() const {
        if (default_registry_.empty())
            default_registry_ = remembered_default().value_or("");
        if (default_registry_.empty())
            default_registry_ = ask_for_default();
        return default_registry_;
    }

    std::string registry_for(const config& settings, std::string_view name) const {
        const auto configured = settings.registry_for(name);
        return configured ? *configured : default_registry();
    }

private:
    static std::string answer(const process::launch& question) {
        const auto result = process::capture(question);
        if (!result.ended.succeeded() || trim(result.output).empty())
            throw error(failure::unavailable, "\"npm ", question.argv.at(1),
                        "\" failed: ", before(trim(result.errors), "\n"));
        return std::string(trim(result.output));
    }

    static fs::path memo_path() { return cache_folder() / "default-registry"; }
    std::string memo_key() const {
        return concat(fs::canonical(program_), ' ', version_of(program_).value_or(""), '\n');
    }

    std::optional<std::string> remembered_default() const {
        const auto memo = read_head(memo_path(), 8192);
        return memo.starts_with(memo_key()) ? std::optional<std::string>(trim(after(memo, "\n")))
                                            : std::nullopt;
    }

    std::string ask_for_default() const {
        const temporary_folder empty("cruft-npm");
        auto question = launch(
            {"config", "get", "registry", "--no-update-notifier", concat("--prefix=", empty.path()),
             concat("--userconfig=", empty.path() / "user"), concat("--cache=", empty.path() / "cache")});
        question.variables.value().unset_if(
            [](std::string_view name) { return lowercase(name).starts_with("npm_config_"); });
        auto address = answer(question);
        try {
            make_folders(cache_folder(), 0700);
            write_file(memo_path(), concat(memo_key(), address, '\n'));
        } catch (const error&) {
            return address; // A cache that cannot be written only costs time.
        }
        return address;
    }

    fs::path program_;
    environment variables_;
    mutable std::string default_registry_;
};

} // namespace cruft::npm
