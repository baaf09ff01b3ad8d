#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/shim/resolve.hpp>

#include <functional>

// What the package managers on PATH say of themselves.
namespace cruft::managers {

namespace detail {

/// Asked in an empty folder and home, so that no project's code or setting has a say. Nothing if it fails.
inline std::optional<std::string> ask_program(const fs::path& program, strings words) try {
    const temporary_folder empty("cruft-ask");
    write_file(empty.path() / "package.json", "{}");
    auto variables = shim::without_shims(environment::current());
    variables.unset_if([](std::string_view name) {
        const auto plain = lowercase(name);
        return contains(plain, "npm_config_") || plain.starts_with("yarn_");
    });
    for (const char* name : {"npm_config_userconfig", "npm_config_globalconfig", "npm_config_cache"})
        variables.set(name, (empty.path() / name).native());
    variables.set("npm_config_update_notifier", "false");
    variables.set("COREPACK_ENABLE_NETWORK", "0");
    if (contains(program.filename().native(), "yarn") && words.front() != "--version")
        words.insert(words.begin(), "--no-default-rc");
    words.insert(words.begin(), program.native());
    const auto result = process::collect({normal_path(program), words, variables, empty.path()},
                                         {.timeout = std::chrono::minutes(1)});
    const auto answer = after_last(trim(result.output.head), "\n");
    return result.ended.succeeded() ? std::optional<std::string>(answer) : std::nullopt;
} catch (const error&) {
    return std::nullopt;
}

inline bool is_package_of(std::string_view package, std::string_view command) {
    return package == command || (command == "yarn" && package == "@yarnpkg/cli-dist") ||
           (command == "pnpm" && package.starts_with("@pnpm/exe")) ||
           (command == "bun" && package.starts_with("@oven/bun-"));
}

/// From the package to which a program belongs, since starting a manager costs more than all of a judgement.
inline std::optional<std::string> packaged_version(const fs::path& program, std::string_view name) {
    auto folder = real_path(program).value_or("/").parent_path();
    for (int level = 0; level < 2; ++level, folder = folder.parent_path())
        if (const auto content = installed_manifest(folder); content && is_package_of(content->name, name))
            return content->version;
    return std::nullopt;
}

} // namespace detail

/// A version manager's shim chooses by the working directory, which the question for a version leaves. Only
/// for a command that is about to be run here, since the version manager obeys the project's settings.
inline fs::path chosen_here(const fs::path& program) {
    const auto file = real_path(program).value_or(program);
    const bool is_of_asdf =
        program.parent_path().filename() == "shims" && contains(read_head(file, 512), "asdf");
    const auto chooser = file.filename() == "mise" ? file
                         : is_of_asdf              ? process::find_on_path("asdf")
                                                   : std::nullopt;
    if (!chooser)
        return program;
    const auto answer =
        process::collect({*chooser,
                          {chooser->filename().native(), "which", program.filename().native()},
                          shim::without_shims(environment::current())},
                         {.timeout = std::chrono::minutes(1)});
    return answer.ended.succeeded() ? fs::path(std::string(trim(answer.output.head))) : program;
}

/// `name` is that of the package in which it may have come.
inline std::optional<version> version_of_program(const fs::path& program, std::string_view name) {
    const auto packaged = detail::packaged_version(program, name);
    return version::parse(packaged ? *packaged : detail::ask_program(program, {"--version"}).value_or(""));
}

/// Nothing if the command is not installed.
inline std::optional<version> version_of_command(const std::string& name) {
    const auto program = shim::real_program(name);
    return program ? version_of_program(*program, name) : std::nullopt;
}

/// The address that a manager has built in for a setting such as `registry`. The answer is kept in the cache.
inline std::optional<std::string> built_in_address(const std::string& command, const std::string& setting) {
    const auto program = real_path(shim::real_program(command).value_or(""));
    if (!program)
        return std::nullopt;
    const bool has_cache = variable("HOME") || variable("XDG_CACHE_HOME");
    const auto memo = has_cache ? cache_folder() / concat("default-", command, '-', setting) : fs::path();
    const auto key = concat(*program, ' ', detail::packaged_version(*program, command).value_or(""), '\n');
    const auto kept = read_head(memo, 8192);
    const auto address = kept.starts_with(key) ? std::string(trim(after(kept, "\n")))
                                               : detail::ask_program(shim::real_program(command).value(),
                                                                     {"config", "get", setting})
                                                     .value_or("");
    if (!has_web_scheme(address))
        return std::nullopt;
    try {
        if (has_cache && !kept.starts_with(key)) {
            make_folders(cache_folder(), 0700);
            write_file(memo, concat(key, address, '\n'));
        }
    } catch (const error&) {
        return address; // A cache that cannot be written only costs time.
    }
    return address;
}

/// A function that asks those commands for a built-in address when it is first called.
inline std::function<strings()> built_in_addresses(const strings& commands, const std::string& setting) {
    return [=, known = std::make_shared<std::optional<strings>>()] {
        if (!*known) {
            known->emplace();
            for (const auto& command : commands)
                if (const auto address = built_in_address(command, setting))
                    known->value().push_back(*address);
        }
        return known->value();
    };
}

/// The first of those files that the folder has. With `chosen`, no other counts.
inline std::optional<std::string> first_lockfile(const fs::path& root, const strings& names,
                                                 const std::optional<std::string>& chosen) {
    for (const auto& name : names)
        if (chosen.value_or(name) == name && link_status_of(root / name))
            return name;
    return std::nullopt;
}

} // namespace cruft::managers
