#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/project.hpp>

namespace cruft::managers::frozen {

/// Adds the folder that a `file:` spec names, and those that it depends on in that way.
inline void add_packed_folder(std::string_view spec, const fs::path& base, std::set<fs::path>& found) {
    const auto path =
        is_one_of(before(spec, ":"), {"link", "portal", "workspace"}) ? std::nullopt : local_path_of(spec);
    const auto folder = path ? normal_path(*path, base) : fs::path();
    if (!is_folder(folder) || is_within(base, folder) || !found.insert(folder).second)
        return;
    for (const auto& each : load_manifest(folder).value_or(manifest()).dependencies)
        add_packed_folder(each.wanted.spec, folder, found);
}

/// A temporary stand-in for a project, in which its manager can resolve. It lies at the project's own
/// absolute path below its top. The files that the manager rewrites are copies, what is installed is missing,
/// and all else is a link to the real thing, so that patches, local packages and settings are found.
class mirror {
public:
    /// The folders in `copied` are copies too. What is added to one of the `caches` stays in the mirror.
    mirror(const packages::project& project, const std::vector<fs::path>& rewritten, const fs::path& start,
           const std::set<fs::path>& copied, const std::vector<fs::path>& caches)
        : root_(project.root) {
        std::set<fs::path> folders;
        const auto add_way_to = [&](fs::path folder) {
            while (folders.insert(folder).second && folder.has_relative_path())
                folder = folder.parent_path();
        };
        for (const auto& file : rewritten)
            add_way_to(file.parent_path());
        add_way_to(start);
        for (const auto& folder : copied)
            add_way_to(folder);
        for (const auto& folder : caches)
            if (is_folder(folder))
                add_way_to(folder);
        if (is_folder(root_ / ".yarn"))
            add_way_to(root_ / ".yarn");
        for (const auto& folder : folders)
            make_folders(place_of(folder));
        for (const auto& folder : copied)
            fs::copy(fs::canonical(folder), place_of(folder),
                     fs::copy_options::recursive | fs::copy_options::copy_symlinks |
                         fs::copy_options::skip_existing);
        for (const auto& file : rewritten)
            if (const auto text = read_if_present(file))
                write_file(place_of(file), *text);
        for (const auto& folder : folders)
            for (const auto& entry : visible_entries_of(folder))
                if (is_linked(entry) && !includes(rewritten, entry) && !link_status_of(place_of(entry)))
                    fs::create_symlink(entry, place_of(entry));
    }

    const fs::path& top() const { return top_.path(); }
    fs::path place_of(const fs::path& real) const { return normal_path(top() / real.relative_path()); }

    /// A manager writes the way from `base` to a package that is named by its absolute path. From here that
    /// way is another.
    void note_absolute_package(const fs::path& package, const fs::path& base) {
        ways_.emplace(package.lexically_relative(place_of(base)).native(),
                      package.lexically_relative(base).native());
    }

    /// The same for any path, if all of them start at the root. A workspace's could look alike.
    void note_ways_out() {
        for (auto above : {top(), root_})
            while (above.has_relative_path()) {
                above = above.parent_path();
                ways_.emplace(concat(above.lexically_relative(place_of(root_)), '/'),
                              concat(above.lexically_relative(root_), '/'));
            }
        ways_.emplace(concat(root_.lexically_relative(place_of(root_)), '/'), "");
    }

    /// A file as the manager would have left it in the project.
    std::optional<std::string> result(const fs::path& real) const {
        auto text = read_if_present(place_of(real));
        if (text && !ways_.empty())
            text = with_real_ways(*text);
        const auto way_out = [](const fs::path& from) {
            return concat(fs::path("/").lexically_relative(from), '/');
        };
        if (text && contains(*text, way_out(place_of(root_))))
            throw error(
                failure::bad_input, "a local package depends on another by a path that ", real.filename(),
                " would get wrong here; have the project depend on that one itself, by a relative path");
        return text;
    }

    /// For the manager's messages.
    std::string unmirrored(std::string_view text) const { return replace_all(text, top().native(), ""); }

private:
    std::string with_real_ways(std::string_view text) const {
        std::string result;
        for (auto at = text.find("../"); at != text.npos; at = text.find("../")) {
            result += text.substr(0, at);
            text.remove_prefix(at);
            const auto way =
                std::ranges::find_if(ways_, [&](const auto& each) { return text.starts_with(each.first); });
            const auto kept = text.substr(0, text.find_first_not_of("./"));
            result += way != ways_.end() ? way->second : kept;
            text.remove_prefix(way != ways_.end() ? way->first.size() : kept.size());
        }
        return result.append(text);
    }

    bool is_linked(const fs::path& entry) const {
        const auto name = entry.filename().native();
        if (name == "node_modules" || name.starts_with(".pnp.") || is_within(top(), entry))
            return false;
        if (entry.parent_path() == root_ / ".yarn")
            return !is_one_of(name, {"cache", "unplugged", "install-state.gz"});
        // Another project above this one must not be taken for it.
        if (is_within(entry, root_) || is_one_of(name, {".npmrc", ".yarnrc", ".yarnrc.yml"}) ||
            name.ends_with(".tgz") || is_folder(entry))
            return true;
        return name.ends_with("js") &&
               (is_file(entry.parent_path() / ".yarnrc") || is_file(entry.parent_path() / ".yarnrc.yml"));
    }

    fs::path root_;
    std::map<std::string, std::string, std::greater<>> ways_; ///< A longer one comes before its beginning.
    temporary_folder top_{"cruft-resolve"};
};

} // namespace cruft::managers::frozen
