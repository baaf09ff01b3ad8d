#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/temporary.hpp>
#include <cruft/core/formats/toml_reader.hpp>
#include <cruft/packages/manifest.hpp>

#include <map>

// bun obeys the variables in a project's `.env` files, and gives them to the shell that it starts for each
// script. Confined code may write those files at any time. So they are read once: that text is judged, and
// bun is given copies of it.
namespace cruft::managers::bun {

/// Whether a variable steers bun, the programs that it starts, or cruft's script shell.
inline bool is_steering_variable(std::string_view name) {
    const auto lower = lowercase(name);
    const auto begins_it = [&](const char* beginning) { return lower.starts_with(beginning); };
    if (is_one_of(name, {"NODE_ENV", "NPM_TOKEN", "NPM_CONFIG_TOKEN", "BUN_CONFIG_TOKEN", "GIT_SHA",
                         "GIT_COMMIT", "GIT_BRANCH"}))
        return false;
    return is_one_of(lower, {"http_proxy", "https_proxy", "all_proxy", "home", "path", "tmpdir", "shell",
                             "shellopts", "ps4", "gconv_path", "locpath", "editor", "visual", "pager",
                             "browser", "gnupghome"}) ||
           std::ranges::any_of(std::array{"ld_", "bash", "glibc_", "node_", "bun_", "npm_", "ssl_cert_",
                                          "openssl_", "xdg_", "cruft_", "git_", "ssh_askpass"},
                               begins_it);
}

/// Wherever in the text it stands, since quotes can hide the start of a line.
inline bool sets_steering_variable(std::string_view env_file) {
    const auto text = replace_all(env_file, "\nBROWSER=none\n", "\n");
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto start = at;
        while (at < text.size() && (is_alphanumeric(text[at]) || text[at] == '_'))
            ++at;
        const auto next = at == start ? at : text.find_first_not_of(" \t\r\n", at);
        if (at != start && next < text.size() &&
            (text[next] == '=' || text[next] == ':' || text[next] == '%') &&
            is_steering_variable(std::string_view(text).substr(start, at - start)))
            return true;
    }
    return false;
}

/// By their names, as they were when this process first asked.
inline const std::map<std::string, std::string>& env_files_in(const fs::path& folder) {
    static std::mutex turn;
    static std::map<fs::path, std::map<std::string, std::string>> known;
    const std::scoped_lock lock(turn);
    const auto [place, is_new] = known.try_emplace(folder);
    for (const auto& entry : is_new ? visible_entries_of(folder) : std::vector<fs::path>())
        if (const auto name = entry.filename().native();
            name.starts_with(".env") && is_file(entry) &&
            !is_one_of(name, {".envrc", ".env.example", ".env.sample", ".env.template"}))
            place->second[name] = read_file(entry);
    return place->second;
}

/// Those that an install loads. A later one outweighs an earlier one.
inline strings loaded_env_names(const fs::path& root) {
    const auto settings = read_toml_or_empty(root / "bunfig.toml");
    const document_node chosen = settings.root()["env"];
    if (chosen.is_false() || packages::object_or_null(chosen)["file"].is_false())
        return {};
    auto mode = variable("BUN_ENV").value_or(variable("NODE_ENV").value_or(""));
    if (!is_one_of(mode, {"development", "test"}))
        mode = "production";
    strings names{".env", ".env." + mode};
    if (mode != "test")
        names.emplace_back(".env.local");
    names.push_back(concat(".env.", mode, ".local"));
    return names;
}

/// With these, bun loads the copies and no file of the project's.
inline strings env_file_options(const fs::path& root, bool loads_any) {
    strings options;
    for (const auto& name : loads_any ? loaded_env_names(root) : strings())
        if (const auto file = env_files_in(root).find(name); file != env_files_in(root).end()) {
            static const temporary_folder copies("cruft-env");
            write_file(copies.path() / name, file->second, 0600);
            options.push_back(concat("--env-file=", copies.path() / name));
        }
    return options.empty() ? strings{"--env-file=/dev/null"} : options;
}

} // namespace cruft::managers::bun
