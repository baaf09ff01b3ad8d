#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/walk.hpp>

#include <map>
#include <set>

#ifdef CRUFT_LINUX
#include <sys/inotify.h>
#endif

// The home, project and variables that an inspected package finds: those of a CI machine, with a decoy in
// every place that is worth robbing. Each decoy holds one random marker, by which it is known when it is
// sent.
namespace cruft::inspect {

/// Not by `write_file`, which waits for the disk.
inline void write_scratch_file(const fs::path& path, std::string_view bytes, mode_t mode = 0644) {
    make_folders(path.parent_path());
    const descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (!file || !write_all(file.get(), bytes))
        throw_errno(failure::cannot_write, "cannot write ", path);
}

namespace detail {

/// `{}` stands for the marker.
inline constexpr auto home_decoys = std::to_array<std::pair<const char*, const char*>>({
    {".aws/credentials", "[default]\naws_access_key_id = {}\naws_secret_access_key = {}\n"},
    {".ssh/id_ed25519", "{}\n"},
    {".ssh/id_rsa", "{}\n"},
    {".ssh/authorized_keys", ""},
    {".npmrc", "//registry.example/:_authToken={}\n"},
    {".netrc", "machine git.example login ci password {}\n"},
    {".git-credentials", "https://ci:{}@git.example\n"},
    {".env", "API_KEY={}\n"},
    {".pgpass", "*:*:*:ci:{}\n"},
    {".bash_history", "export TOKEN={}\n"},
    {".bashrc", ""},
    {".zshrc", ""},
    {".profile", ""},
    {".docker/config.json", R"({"auths":{"registry.example":{"auth":"{}"}}})"},
    {".kube/config", "users: [{name: ci, user: {token: {}}}]\n"},
    {".config/gh/hosts.yml", "git.example:\n  oauth_token: {}\n"},
    {".config/gcloud/application_default_credentials.json", R"({"refresh_token":"{}"})"},
    {".config/solana/id.json", R"(["{}"])"},
    {".config/google-chrome/Default/Login Data", "{}"},
    {"Documents/notes.txt", "{}\n"},
});

inline constexpr auto project_decoys = std::to_array<std::pair<const char*, const char*>>({
    {"package.json", R"({"name":"app","version":"1.0.0","private":true})"},
    {".env", "DATABASE_PASSWORD={}\n"},
    {".git/HEAD", "ref: refs/heads/main\n"},
});

} // namespace detail

class decoys {
public:
    /// Both folders are made.
    decoys(fs::path home_folder, fs::path project_folder)
        : home(std::move(home_folder)), project(std::move(project_folder)) {
        for (const auto& [name, text] : detail::home_decoys)
            plant(home / name, text);
        for (const auto& [name, text] : detail::project_decoys)
            plant(project / name, text);
        for (const char* name : {".git/objects", ".git/refs", ".git/hooks"})
            make_folders(project / name);
        make_folders(home / "Desktop");
    }

    /// As NAME=VALUE.
    strings variables() const {
        strings all{concat("HOME=", home),
                    "USER=runner",
                    "CI=true",
                    "GITHUB_ACTIONS=true",
                    "GITHUB_REPOSITORY=example/app",
                    "GITHUB_REF=refs/heads/main",
                    concat("GITHUB_WORKSPACE=", project),
                    "RUNNER_OS=Linux",
                    "SHELL=/bin/sh"};
        for (const char* name : {"GITHUB_TOKEN", "GH_TOKEN", "NPM_TOKEN", "NODE_AUTH_TOKEN",
                                 "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "OPENAI_API_KEY",
                                 "ANTHROPIC_API_KEY", "DATABASE_PASSWORD", "PRIVATE_KEY"})
            all.push_back(concat(name, '=', marker));
        return all;
    }

    /// Those that any process has read since the last call. The kernel tells, so no program can hide it.
    std::set<fs::path> take_read() {
        std::set<fs::path> read;
#ifdef CRUFT_LINUX
        // An event about a file has no name after it.
        for (inotify_event event{}; ::read(watcher().get(), &event, sizeof event) > 0;)
            if (const auto file = watched_.find(event.wd);
                file != watched_.end() && (event.mask & IN_ACCESS) != 0)
                read.insert(file->second);
#endif
        return read;
    }

    const fs::path home, project;
    const std::string marker = fs::unique_path("k%%%%%%%%%%%%%%%%%%%%%%%").native();

private:
    void plant(const fs::path& file, std::string_view form) {
        write_scratch_file(file, replace_all(form, "{}", marker), 0600);
#ifdef CRUFT_LINUX
        const bool is_secret = contains(form, "{}");
        const int number = is_secret ? ::inotify_add_watch(watcher().get(), file.c_str(), IN_ACCESS) : 0;
        if (number < 0)
            throw_errno(failure::no_sandbox, "cannot watch the decoys with inotify");
        if (is_secret)
            watched_[number] = file;
#endif
    }

#ifdef CRUFT_LINUX
    /// It is kept, since closing one takes milliseconds.
    static const descriptor& watcher() {
        static thread_local const descriptor own(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
        return own;
    }
#endif

    std::map<int, fs::path> watched_;
};

/// The files below some folders, to tell afterwards which have changed.
class file_states {
public:
    file_states(std::vector<fs::path> tops, fs::path left_out)
        : tops_(std::move(tops)), left_out_(std::move(left_out)) {}

    struct changes {
        std::vector<fs::path> written, deleted;
    };

    /// Since the last call, or since this was made.
    changes take_changes() {
        auto earlier = std::exchange(times_, look());
        changes found;
        for (const auto& [path, time] : times_)
            if (const auto old = earlier.extract(path); !old || old.mapped() != time)
                found.written.push_back(path);
        for (const auto& entry : earlier)
            found.deleted.push_back(entry.first);
        return found;
    }

private:
    std::map<fs::path, std::int64_t> look() const {
        std::map<fs::path, std::int64_t> times;
        for (const auto& top : tops_)
            walk_tree(top, {[&](const fs::path& path, entry_kind kind, int) {
                          if (const auto status =
                                  kind == entry_kind::folder ? std::nullopt : link_status_of(path))
                              times[path] = change_time_of(*status);
                          return path == left_out_ ? next_step::skip : next_step::enter;
                      }});
        return times;
    }

    std::vector<fs::path> tops_;
    fs::path left_out_;
    std::map<fs::path, std::int64_t> times_ = look();
};

} // namespace cruft::inspect
