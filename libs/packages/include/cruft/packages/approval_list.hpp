#pragma once

#include <cruft/packages/lockfile.hpp>

#include <unordered_map>

// A list that allows or refuses packages' install scripts, as npm's `allowScripts` and pnpm's `allowBuilds`
// do.
namespace cruft::packages {

/// What a list says of one package.
struct approval_matches {
    bool name_allowed = false; ///< By a key that also covers releases and commits to come.
    bool name_refused = false;
    bool pin_allowed = false; ///< By a key for this very release, commit, address or folder.
    bool pin_refused = false;

    bool is_allowed() const { return name_allowed || pin_allowed; }
    bool is_refused() const { return name_refused || pin_refused; }

    void add(bool allows, bool is_pinned) {
        if (is_pinned)
            (allows ? pin_allowed : pin_refused) = true;
        else
            (allows ? name_allowed : name_refused) = true;
    }
};

/// An address without what may be a secret.
inline std::string public_address_of(const package& entry) {
    const auto address = without_credentials(entry.resolved);
    return std::string(entry.origin == source::tarball ? before(address, "?") : before(address, "\n"));
}

/// A key is a bare name, a name with exact versions joined by `||`, a repository, an address or a folder. A
/// range matches nothing, since it would approve the unseen.
class approval_list {
public:
    /// Folders in keys are relative to `root`.
    explicit approval_list(fs::path root = {}) : root_(std::move(root)) {}

    void add(std::string_view key, bool allows) {
        auto wanted = wanted_package::parse(key);
        const auto origin = source_of(wanted.spec);
        const auto path = local_path_of(wanted.spec);
        const auto subject =
            path ? normal_path(*path, root_).native() : subject_of(origin, wanted.name, wanted.spec);
        entries_.emplace(subject, entry{origin, std::move(wanted.spec), allows});
    }

    void add_map(const document_node& field) {
        for (const document_node each : field.members())
            if (each.is(node_kind::boolean))
                add(each.key(), each.is_true());
    }

    void add_names(const document_node& field, bool allows) {
        for (const auto& key : field.string_list())
            add(key, allows);
    }

    approval_matches about(const package& candidate) const {
        approval_matches found;
        if (entries_.empty())
            return found;
        const bool is_on_disk = candidate.origin == source::local ||
                                (candidate.origin == source::tarball && local_path_of(candidate.resolved));
        const auto subject = is_on_disk ? normal_path(candidate.source_folder(), root_).native()
                                        : subject_of(candidate.origin, candidate.name, candidate.resolved);
        for (auto [at, end] = entries_.equal_range(subject); at != end; ++at)
            if (at->second.origin == candidate.origin)
                match(at->second, candidate, found);
        return found;
    }

private:
    struct entry {
        source origin;
        std::string spec;
        bool allows;
    };

    static std::string subject_of(source origin, const std::string& name, std::string_view address) {
        if (origin == source::registry)
            return name;
        return origin == source::git ? git_reference::parse(address).repository
                                     : std::string(before(without_credentials(address), "?"));
    }

    static bool lists_version(std::string_view spec, const std::string& number) {
        const auto joined = replace_all(spec, "||", "|");
        const auto listed = split(joined, '|');
        return std::ranges::all_of(listed,
                                   [](std::string_view text) { return version::parse(text).has_value(); }) &&
               std::ranges::any_of(listed, [&](std::string_view text) { return same_version(text, number); });
    }

    /// Anything but a commit's hash could be a branch, and move.
    static bool names_commit(const std::string& revision, const std::string& locked) {
        return locked.size() >= 40 && locked.find_first_not_of("0123456789abcdef") == std::string::npos &&
               locked.starts_with(revision);
    }

    static void match(const entry& listed, const package& candidate, approval_matches& found) {
        if (listed.origin == source::registry) {
            const bool is_bare = is_one_of(listed.spec, {"", "*"});
            if (is_bare || lists_version(listed.spec, candidate.version))
                found.add(listed.allows, !is_bare);
        } else if (listed.origin == source::git) {
            const auto revision = git_reference::parse(listed.spec).revision;
            if (revision.empty() || names_commit(revision, git_reference::parse(candidate.resolved).revision))
                found.add(listed.allows, !revision.empty());
        } else {
            found.add(listed.allows, true);
        }
    }

    fs::path root_;
    std::unordered_multimap<std::string, entry> entries_; ///< By name, repository, address or absolute path.
};

} // namespace cruft::packages
