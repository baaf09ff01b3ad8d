#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/executor/guards/secret_filter.hpp>
#include <cruft/git/scratch.hpp>

#include <map>

// Finding the sensitive files among a repository's objects, whether or not any branch still leads to them.
namespace cruft::executor {

/// Blobs by id, each with a path that it had.
using named_blobs = std::map<std::string, std::string>;

class history_search {
public:
    /// `git` can see the objects, and has none of their repository's settings.
    history_search(const git::repository& git, std::set<std::string> aliases)
        : git_(git), aliases_(std::move(aliases)) {}

    /// The ends of the paths that the sensitive links found so far lead to. A file there is sensitive too.
    std::set<std::string> link_targets() const {
        std::set<std::string> targets;
        const std::vector<std::pair<std::string, std::string>> links(links_.begin(), links_.end());
        strings ids;
        for (const auto& each : links)
            ids.push_back(each.first);
        read_each(ids, [&](std::size_t index, std::string_view text) {
            const auto path = fs::path(concat(text, links[index].second)).lexically_normal();
            if (const auto end = trim(after_last(path.native(), "../"), "/");
                !is_one_of(end, {"", ".", ".."}))
                targets.emplace(end);
        });
        return targets;
    }

    /// Looks through the trees among `ids`.
    void search(const strings& ids) {
        std::set<std::pair<std::string, std::string>> pending, seen; // A tree, and the path that leads to it.
        const auto types =
            git_.run({{"cat-file", "--batch-check=%(objectname) %(objecttype)"}, lines_of(ids)});
        for (const auto line : split(types, '\n'))
            if (after(line, " ") == "tree")
                pending.emplace(before(line, " "), "");
        while (!pending.empty()) {
            strings trees, paths;
            for (; !pending.empty() && trees.size() < most_at_once; pending.erase(pending.begin())) {
                trees.push_back(pending.begin()->first);
                paths.push_back(pending.begin()->second);
            }
            read_each(trees, [&](std::size_t index, std::string_view tree) {
                for (auto& inner : search_tree(tree, trees[index].size() / 2, paths[index]))
                    if (seen.insert(inner).second)
                        pending.insert(std::move(inner));
            });
        }
    }

    /// What is staged is in no tree yet. Gives the entries of the index that are not sensitive, by path.
    std::map<std::string, std::string> search_index(const fs::path& index) {
        std::map<std::string, std::string> ordinary;
        const auto listed = git_.attempt(
            {.words = {"ls-files", "-z", "--stage"}, .variables = {concat("GIT_INDEX_FILE=", index)}});
        for (const auto entry : split(listed.output.head, '\0'))
            if (const std::string path(after(entry, "\t")), id(before(after(entry, " "), " "));
                entry.starts_with("100"))
                may_hold_secret(path) ? add_candidate(id, path) : void(ordinary.emplace(path, id));
        return ordinary;
    }

    /// What was staged and then unstaged has no name in git, and is known by the file that still has its
    /// text.
    void search_working_tree(const fs::path& top) {
        strings paths;
        walk_tree(top, {[&](const fs::path& path, entry_kind kind, int) {
                      if (kind == entry_kind::file && may_hold_secret(path.native().substr(top.size() + 1)))
                          paths.push_back(path.native());
                      return is_one_of(after_last(path.native(), "/"),
                                       {".git", "node_modules", "site-packages"})
                                 ? next_step::skip
                                 : next_step::enter;
                  }});
        // git may have stored it with other line ends.
        for (const auto& path : paths) {
            if (const auto id = git_.ask({"hash-object", "--no-filters", "--", path}))
                add_candidate(*id, path.substr(top.size() + 1));
            if (const auto text = read_head(path, 1U << 20); contains(text, "\r\n"))
                add_candidate(std::string(trim(
                                  git_.run({{"hash-object", "--stdin"}, replace_all(text, "\r\n", "\n")}))),
                              path.substr(top.size() + 1));
        }
    }

    /// Those found so far that hold something to hide. `is_public` may know a text from elsewhere.
    named_blobs
    findings(const std::function<bool(const std::string& id, std::string_view text)>& is_public) const {
        named_blobs found;
        strings ids;
        for (const auto& entry : candidates_)
            ids.push_back(entry.first);
        read_each(ids, [&](std::size_t index, std::string_view text) {
            const auto& path = candidates_.at(ids[index]);
            const bool has_secret = is_sensitive(path) ? !is_harmless_to_commands(after_last(path, "/"), text)
                                                       : secrets::without_tokens(text) != text;
            if (!trim(text).empty() && has_secret && !is_public(ids[index], text))
                found.emplace(ids[index], path);
        });
        return found;
    }

    /// Some blobs only point to a file in git-lfs's store. Gives the names of those files.
    std::set<std::string> lfs_ids_in(const strings& blobs) const {
        std::set<std::string> found;
        read_each(blobs, [&](std::size_t, std::string_view text) {
            if (const auto id = before_any(after(text, "\noid sha256:"), "\r\n");
                text.starts_with("version https://") && id.size() == 64 && is_made_of(id, ""))
                found.emplace(id);
        });
        return found;
    }

    static std::string lines_of(const strings& ids) { return ids.empty() ? "" : join(ids, "\n") + '\n'; }

private:
    static constexpr std::size_t most_at_once = 2000;

    bool is_sensitive(const std::string& path) const {
        return secrets::is_credential_path(path) ||
               std::ranges::any_of(aliases_, [&](const std::string& alias) {
                   return contains(concat('/', path, '/'), concat('/', alias, '/'));
               });
    }

    /// A manager's settings are sensitive only in the versions that hold a token.
    bool may_hold_secret(const std::string& path) const {
        const auto name = after_last(path, "/");
        return is_sensitive(path) || sandbox::is_named_like_token_file(name) || name == ".lfsconfig";
    }

    /// Of a text's several names, one that hides it whole counts.
    void add_candidate(const std::string& id, const std::string& path) {
        const auto [known, is_new] = candidates_.emplace(id, path);
        if (!is_new && is_sensitive(path) &&
            (!is_sensitive(known->second) || secrets::is_env_template(after_last(known->second, "/"))))
            known->second = path;
    }

    /// Passes over an object that is missing, as in a partial clone.
    void read_each(const strings& ids,
                   const std::function<void(std::size_t, std::string_view)>& visit) const {
        const auto text = ids.empty() ? "" : git_.run({{"cat-file", "--batch=%(objectsize)"}, lines_of(ids)});
        std::string_view rest = text;
        for (std::size_t index = 0; index < ids.size(); ++index) {
            const auto size = parse_number<std::size_t>(before(rest, "\n"));
            rest = after(rest, "\n");
            if (!size)
                continue;
            visit(index, rest.substr(0, *size));
            rest.remove_prefix(std::min(*size + 1, rest.size()));
        }
    }

    /// A sensitive link may lead through another. Links can form a loop, so there is an end to following
    /// them.
    void note_link(const std::string& id, const std::string& path) {
        constexpr std::size_t most_aliases = 1000;
        constexpr int deepest = 12; // A link that leads into itself would add steps without end.
        if (is_sensitive(path) && !secrets::is_env_template(after_last(path, "/")))
            links_.emplace(id, "");
        for (const auto& alias : aliases_)
            if (alias.starts_with(path + '/') && std::ranges::count(alias, '/') < deepest) {
                if (aliases_.size() >= most_aliases)
                    throw error(failure::bad_input, "the sensitive links in git's history lead to more than ",
                                most_aliases, " files, so cruft cannot tell what to hide there");
                links_.emplace(id, alias.substr(path.size()));
            }
    }

    /// A tree does not know its own path, so the folders in it that matter are given back to be read with
    /// theirs.
    std::vector<std::pair<std::string, std::string>> search_tree(std::string_view tree, std::size_t id_bytes,
                                                                 const std::string& folder) {
        std::vector<std::pair<std::string, std::string>> inner;
        for (auto end = tree.find('\0'); end != std::string_view::npos; end = tree.find('\0')) {
            const auto mode = before(tree, " ");
            const auto path = concat(folder, after(tree.substr(0, end), " "));
            const auto raw_id = tree.substr(end + 1, id_bytes);
            tree.remove_prefix(end + 1 + raw_id.size());
            const auto [known, is_new] = verdicts_.try_emplace(path);
            if (is_new)
                known->second = may_hold_secret(path) || secrets::may_hold_credentials(path) ||
                                std::ranges::any_of(aliases_, [&](const std::string& alias) {
                                    return alias.starts_with(path + '/');
                                });
            if (!known->second)
                continue;
            std::string id;
            for (const char byte : raw_id)
                id += hex_digits(static_cast<unsigned char>(byte));
            if (mode == "40000")
                inner.emplace_back(id, path + '/');
            else if (mode == "120000")
                note_link(id, path);
            else if (mode.starts_with("100") && may_hold_secret(path))
                add_candidate(id, path);
        }
        return inner;
    }

    const git::repository& git_;
    std::set<std::string> aliases_;
    std::set<std::pair<std::string, std::string>> links_; ///< Each with the steps that follow it.
    named_blobs candidates_;
    std::map<std::string, bool> verdicts_; ///< Whether a path is worth a look. Most come in every commit.
};

} // namespace cruft::executor
