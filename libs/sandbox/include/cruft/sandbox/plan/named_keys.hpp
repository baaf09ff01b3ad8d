#pragma once

#include <cruft/core/text/shell_words.hpp>
#include <cruft/git/included_settings.hpp>

namespace cruft::sandbox {

/// The private keys with which a manager, git or ssh shows itself to a server, as their settings name them.
/// A relative path starts at `base`.
class named_keys {
public:
    void add_from_git(const git::included_settings& config, const fs::path& base) {
        for (const auto& each : config.settings)
            if (each.kind() == "core.sshcommand")
                add_from_ssh_command(each.value, base);
            else if (is_one_of(each.kind(), {"http.sslkey", "http.proxysslkey", "user.signingkey"}))
                add(each.value, base);
    }

    void add_from_ssh_command(std::string_view command, const fs::path& base) {
        shell_variables assigned;
        shell_words words(command, assigned);
        while (const auto word = words.next())
            if (*word == "-i")
                add(words.next().value_or(""), base);
            else if (word->starts_with("-i"))
                add(word->substr(2), base);
            else
                add_from_lines(*word, base);
    }

    /// For the settings of any manager, and those of ssh.
    void add_from_lines(std::string_view text, const fs::path& base) {
        for (const auto whole : split(text, '\n')) {
            const auto line = before(before(trim(whole), " #"), " ;");
            const auto lower = starts_with_any(line, {"#", ";"}) ? "" : lowercase(line);
            for (const std::string_view name : {"keyfilepath", "keyfile", "identityfile"})
                if (const auto at = lower.find(name); at != std::string::npos)
                    add(trim(line.substr(at + name.size()), " \t\"'=:"), base);
        }
    }

    std::vector<fs::path> files; ///< By their real paths.

private:
    void add(std::string_view value, const fs::path& base) {
        if (const auto file = git::path_in_setting(value, base); is_file(file) && file.extension() != ".pub")
            add_once(files, real_path(file).value_or(file));
    }
};

} // namespace cruft::sandbox
