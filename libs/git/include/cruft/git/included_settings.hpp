#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/git/config.hpp>
#include <cruft/git/repository.hpp>

#include <pwd.h>

// Files of git's settings together with those that they include.
namespace cruft::git {

inline fs::path path_in_setting(std::string_view value, const fs::path& base) {
    value = without_prefix(value, ":(optional)");
    if (value.starts_with("%(prefix)/")) {
        const auto program = real_path(find_program().value_or("")).value_or("/usr/bin/git");
        return program.parent_path().parent_path() / std::string(after(value, "/"));
    }
    if (value.starts_with("~/"))
        return real_home() / std::string(value.substr(2));
    const auto* account =
        value.starts_with('~') ? ::getpwnam(std::string(before(value.substr(1), "/")).c_str()) : nullptr;
    return account != nullptr ? fs::path(account->pw_dir) / std::string(after(value, "/"))
                              : base / std::string(value);
}

/// Every condition of an include is taken to hold.
class included_settings {
public:
    void read(const fs::path& file) { read(file, 0); }

    /// The user's own, in git's order. A variable may name a file relative to `here`.
    void read_users(const fs::path& here) {
        if (const fs::path home = variable("HOME").value_or(""); home.is_absolute())
            for (const auto& file : {settings_folder().parent_path() / "git/config", home / ".gitconfig"})
                read(file);
        if (const auto file = variable("GIT_CONFIG_GLOBAL"))
            read(here / *file);
    }

    std::vector<fs::path> files;   ///< They may hold links and dots, and need not exist.
    std::vector<setting> settings; ///< Without the includes.

private:
    void read(const fs::path& file, int depth) {
        constexpr int deepest_include = 10; // git's own limit
        files.push_back(file);
        if (depth > deepest_include || !is_file(file) || ::access(file.c_str(), R_OK) != 0)
            return;
        // What a file includes depends on the folder by which it is reached.
        const std::pair place(real_path(file.parent_path()), file.filename());
        if (includes(read_, place))
            return;
        read_.push_back(place);
        for (auto& each : parse_config(read_file(file)).settings)
            if (is_one_of(each.kind(), {"include.path", "includeif.path"}))
                read(path_in_setting(each.value, file.parent_path()), depth + 1);
            else
                settings.push_back(std::move(each));
    }

    std::vector<std::pair<std::optional<fs::path>, fs::path>> read_;
};

} // namespace cruft::git
