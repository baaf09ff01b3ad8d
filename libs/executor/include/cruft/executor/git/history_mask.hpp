#pragma once

#include <cruft/core/files/journal.hpp>
#include <cruft/executor/git/history_search.hpp>
#include <cruft/git/config.hpp>
#include <cruft/sandbox/plan/request.hpp>

#include <mutex>

// Keeps from an agent the sensitive files that were ever committed or staged. Start at
// `history_masks::mask_of`.
//
// A command that may read git's objects can unpack any of them, so hiding has to be done to the files. The
// sandbox shows a copy of the packs that lacks those objects, and a placeholder under each of their ids, so
// that git's other work goes on. New objects are written loose, and so reach the real repository.
namespace cruft::executor {

inline constexpr const char* placeholder_text = "[hidden: this file is sensitive]\n";

struct history_mask {
    temporary_folder folder{"cruft-history"};
    std::vector<std::pair<fs::path, fs::path>>
        substitutes; ///< A file or folder, and the one that it stands for.
    strings names;
    named_blobs blobs;
    std::set<std::string> lfs_ids;
    std::vector<fs::path> unfetched; ///< Where git-lfs would put more that must be hidden.

    bool is_outdated() const {
        return std::ranges::any_of(substitutes, [](const auto& each) { return !status_of(each.second); }) ||
               std::ranges::any_of(unfetched, is_file);
    }

    fs::path placeholders() const { return folder.path() / "placeholders"; }
};

/// Each must live as long as the sandbox that shows it.
using mask_list = std::vector<std::shared_ptr<const history_mask>>;

inline void show_masks(const mask_list& masks, sandbox::grants& granted) {
    for (const auto& mask : masks) {
        granted.read.push_back(mask->folder.path());
        std::ranges::copy(mask->substitutes, std::back_inserter(granted.substitutes));
    }
}

/// For GIT_ALTERNATE_OBJECT_DIRECTORIES.
inline std::string placeholders_of(const mask_list& masks) {
    strings folders;
    for (const auto& mask : masks)
        folders.push_back(mask->placeholders().native());
    return join(folders, ":");
}

class history_masks {
public:
    /// What is once found is kept in `memory`, since an agent can delete the tree that gave an object its
    /// name.
    explicit history_masks(fs::path memory) : memory_(std::move(memory)) {
        const auto text = read_if_present(memory_).value_or("");
        for (const auto line : split(text, '\n'))
            if (contains(line, " "))
                hidden_.emplace(before(line, " "), after(line, " "));
    }

    /// Null if the repository holds nothing to hide. Only objects that are new since the last call are read.
    std::shared_ptr<const history_mask> mask_of(const fs::path& git_folder,
                                                const std::vector<fs::path>& link_targets,
                                                const process::cancellation& stop) {
        const auto objects = real_path(git_folder / "objects");
        if (!objects)
            return nullptr;
        const std::lock_guard lock(mutex_);
        auto latest = list(*objects);
        auto& known = stores_[*objects];
        strings fresh;
        std::ranges::set_difference(latest.loose, known.loose, std::back_inserter(fresh));
        latest.aliases = known.aliases;
        for (const auto& target : link_targets)
            if (is_within(target, git_folder.parent_path()))
                latest.aliases.insert(target.lexically_relative(git_folder.parent_path()).native());
        const bool is_all_new = latest.packs != known.packs || latest.aliases != known.aliases;
        const bool has_moved = known.mask && known.mask->is_outdated();
        if (!is_all_new && !has_moved && latest.loose == known.loose)
            return known.mask;
        const git::scratch place(&stop, *objects, format_of(git_folder));
        const bool has_more =
            learn(place.git(), git_folder, is_all_new ? all_ids(place.git()) : fresh, latest.aliases);
        const auto is_hidden = [&](const std::string& id) { return hidden_.contains(id); };
        const bool is_outdated = is_all_new || has_more || has_moved || std::ranges::any_of(fresh, is_hidden);
        latest.mask = is_outdated ? make_mask(place.git(), *objects, git_folder) : known.mask;
        known = std::move(latest);
        return known.mask;
    }

private:
    struct store {
        std::vector<fs::path> packs;
        strings loose; ///< Sorted.
        std::shared_ptr<const history_mask> mask;
        std::set<std::string> aliases; ///< Paths that sensitive links lead to, or have led to.
    };

    static store list(const fs::path& objects) {
        store found{entries_of(objects / "pack")};
        for (const auto& folder : entries_of(objects))
            if (folder.filename().size() == 2)
                for (const auto& file : entries_of(folder))
                    if (const auto id = concat(folder.filename(), file.filename());
                        id.find_first_not_of("0123456789abcdef") == std::string::npos)
                        found.loose.push_back(id);
        return found;
    }

    static std::string format_of(const fs::path& git_folder) {
        for (const auto& each : git::parse_config(read_head(git_folder / "config", 1U << 20)).settings)
            if (each.kind() == "extensions.objectformat" && each.value == "sha256")
                return each.value;
        return "sha1";
    }

    static strings all_ids(const git::repository& git) {
        const auto text =
            git.run({{"cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)"}});
        const auto ids = split(text, '\n');
        return {ids.begin(), ids.end() - 1};
    }

    static fs::path loose_path(const fs::path& objects, const std::string& id) {
        return objects / id.substr(0, 2) / id.substr(2);
    }

    /// True if it found more to hide.
    bool learn(const git::repository& git, const fs::path& git_folder, const strings& ids,
               std::set<std::string>& aliases) {
        history_search search(git, aliases);
        search.search(ids);
        const auto count = aliases.size();
        aliases.merge(search.link_targets());
        if (aliases.size() != count)
            return learn(git, git_folder, all_ids(git), aliases);
        const auto ordinary = search.search_index(git_folder / "index");
        for (const auto& worktree : visible_entries_of(git_folder / "worktrees"))
            search.search_index(worktree / "index");
        if (git_folder.filename() == ".git")
            search.search_working_tree(git_folder.parent_path());
        // The same text may stand in a file that anyone can read, as `{}` does.
        const auto is_public = [&](const std::string& id, std::string_view text) {
            return std::ranges::any_of(ordinary, [&](const auto& entry) {
                const auto file = git_folder.parent_path() / entry.first;
                return entry.second == id && real_path(file) == file && is_file(file) &&
                       read_head(file, text.size() + 1) == text;
            });
        };
        // Another repository may have that text in a sensitive file.
        for (const auto& [path, id] : ordinary)
            if (const auto text =
                    hidden_.contains(id) ? git.attempt({{"cat-file", "blob", id}}).output.head : "";
                !text.empty() && is_public(id, text))
                shown_.emplace(git_folder.native(), id);
        std::string lines;
        named_blobs more;
        for (const auto& [id, path] : search.findings(is_public))
            if (!hidden_.contains(id) && more.emplace(id, path).second)
                lines += concat(id, ' ', replace_all(path, "\n", " "), '\n');
        if (!lines.empty())
            journal(memory_).append(lines);
        hidden_.merge(more);
        return !lines.empty();
    }

    std::shared_ptr<const history_mask> make_mask(const git::repository& git, const fs::path& objects,
                                                  const fs::path& git_folder) const {
        strings shown, present;
        if (!hidden_.empty())
            for (auto& id : all_ids(git))
                (hidden_.contains(id) && !shown_.contains({git_folder.native(), id}) ? present : shown)
                    .push_back(std::move(id));
        if (present.empty())
            return nullptr;
        auto mask = std::make_shared<history_mask>();
        const auto packs = mask->folder.path() / "pack";
        make_folders(packs);
        make_folders(objects / "pack");
        mask->substitutes.emplace_back(packs, objects / "pack");
        // Without a mount, git finds no file in a substituted folder by its status.
        make_folders(mask->placeholders());
        fs::create_symlink(packs, mask->placeholders() / "pack");
        git.run({{"pack-objects", "--quiet", "--window=0", "--non-empty", (packs / "pack").native()},
                 history_search::lines_of(shown)});
        const auto placeholder = read_file(loose_path(
            git.objects(), std::string(trim(git.run({{"hash-object", "-w", "--stdin"}, placeholder_text})))));
        for (const auto& id : present) {
            const auto file = loose_path(mask->placeholders(), id);
            make_folders(file.parent_path());
            journal(file).append(placeholder);
            if (is_file(loose_path(objects, id)))
                mask->substitutes.emplace_back(file, loose_path(objects, id));
            add_once(mask->names, hidden_.at(id));
            mask->blobs.emplace(id, hidden_.at(id));
        }
        hide_lfs_files(*mask, history_search(git, {}).lfs_ids_in(present), git_folder);
        return mask;
    }

    static void hide_lfs_files(history_mask& mask, const std::set<std::string>& ids,
                               const fs::path& git_folder) {
        mask.lfs_ids = ids;
        for (const auto& id : ids) {
            const auto stored = git_folder / "lfs/objects" / id.substr(0, 2) / id.substr(2, 2) / id;
            if (const auto file = is_file(stored) ? real_path(stored) : std::nullopt) {
                journal(mask.folder.path() / id).append(placeholder_text);
                mask.substitutes.emplace_back(mask.folder.path() / id, *file);
            } else {
                mask.unfetched.push_back(stored);
            }
        }
    }

    fs::path memory_;
    std::mutex mutex_;
    named_blobs hidden_;
    std::set<std::pair<std::string, std::string>>
        shown_; ///< A git folder, and a blob that is no secret there.
    std::map<fs::path, store> stores_;
};

} // namespace cruft::executor
