#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/journal.hpp>
#include <cruft/core/files/temporary.hpp>
#include <cruft/core/json/record.hpp>
#include <cruft/core/text/base64.hpp>
#include <cruft/trust/install/modules_snapshot.hpp>

#include <thread>

// An install that is killed leaves packages unpacked and not built, under a lockfile that says that all is
// well, so the manager would find nothing to do. Each install therefore keeps a note while it runs, and the
// next one in that project takes back what a note without a process tells of. The note lies in the state
// folder, out of every script's reach.
namespace cruft::trust {

class unfinished_install {
public:
    unfinished_install(const fs::path& root, const file_contents& old, const file_contents& judged) {
        std::vector<replaced_file> files;
        for (const auto& [path, text] : judged)
            if (const auto& earlier = old.at(path); earlier != text)
                files.push_back({to_base64(path.native()),
                                 earlier ? std::optional(to_base64(*earlier)) : std::nullopt,
                                 to_base64(text.value_or(""))});
        make_folders(notes_folder(), 0700);
        do
            note_.emplace(path_ = notes_folder() / concat(prefix_for(root), fs::unique_path("%%%%%%%%")));
        while (!claim(note_->fd()));
        write_all(note_->fd(), json_line(to_json(files)));
    }
    unfinished_install(const unfinished_install&) = delete;
    unfinished_install& operator=(const unfinished_install&) = delete;

    void finish() const { ::unlink(path_.c_str()); }

    /// True if there was something to take back.
    static bool take_back(const install_request& request) {
        bool found = false;
        if (has_folder())
            for (const auto& path : entries_of(notes_folder())) {
                const auto lock = path.filename().native().starts_with(prefix_for(request.project.root))
                                      ? claim_when_abandoned(path)
                                      : descriptor();
                const auto status = lock ? status_of(path) : std::nullopt;
                if (!status)
                    continue;
                found = take_back(request, read_file(path), change_time_of(*status)) || found;
                remove_file(path);
            }
        return found;
    }

private:
    /// In base64, since paths and files are bytes.
    struct replaced_file {
        std::string path;
        std::optional<std::string> old;
        std::string judged;

        static void fields(auto& self, auto field) {
            field("path", self.path);
            field("old", self.old);
            field("judged", self.judged);
        }
    };

    /// The processes of an install that has just been killed take a moment to end.
    static descriptor claim_when_abandoned(const fs::path& note) {
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
        for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10)))
            if (auto lock = claim_if_abandoned(AT_FDCWD, note.c_str());
                lock || !status_of(note) || std::chrono::steady_clock::now() > deadline)
                return lock;
    }

    static bool has_folder() { return variable("HOME") || variable("XDG_STATE_HOME"); }
    static fs::path notes_folder() { return state_folder() / "unfinished"; }
    static std::string prefix_for(const fs::path& root) {
        return concat(std::hash<std::string>()(root.native()), '-');
    }

    static bool take_back(const install_request& request, const std::string& note, std::int64_t started) {
        const auto is_new = [&](const fs::path& file) {
            const auto status = status_of(file);
            return status && change_time_of(*status) >= started;
        };

        // An unfinished note was killed before the manager started, which writes its record once every
        // package is built.
        if (!note.ends_with('\n') || is_new(request.completion_record))
            return false;
        for (const auto& file :
             read_as<std::vector<replaced_file>>(parse_json(note, "a killed install's note").root()))
            if (const fs::path path = from_base64(file.path);
                read_if_present(path) == from_base64(file.judged))
                file.old ? write_file(path, from_base64(*file.old)) : remove_file(path);
        std::vector<fs::path> unbuilt;
        for (const auto& modules : request.module_folders())
            for_each_installed(modules, [&](const fs::path& folder) {
                if (is_new(folder / "package.json") || (is_new(folder) && !is_file(folder / "package.json")))
                    unbuilt.push_back(folder);
            });
        // Other global packages may have been installed since, and nothing would bring them back.
        std::erase_if(unbuilt, [&](const fs::path& folder) {
            return request.is_global() && !is_named(request, folder);
        });
        remove_packages(unbuilt, request);
        return true;
    }

    static bool is_named(const install_request& request, const fs::path& folder) {
        return std::ranges::any_of(request.named, [&](const wanted_package& wanted) {
            const auto& name = wanted.name;
            return !name.empty() && is_within(folder, request.project.root / "node_modules" / name);
        });
    }

    fs::path path_;
    std::optional<journal> note_;
};

} // namespace cruft::trust
