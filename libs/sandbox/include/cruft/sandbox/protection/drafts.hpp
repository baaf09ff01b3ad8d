#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/manager_traits/traits.hpp>

// The user's git, managers and editors replace a file by renaming a draft over it. A program that could touch
// the draft would reach the finished file.
namespace cruft::sandbox {

/// The files for which this may be a draft or backup, by its name.
inline std::vector<fs::path> finished_files_of(const fs::path& path) {
    const auto name = after_last(path.native(), "/");
    auto stem = name;
    for (const std::string_view mark : {".cruft-draft-", "___jb_", ".vsctmp", ".tmp"})
        stem = stem.substr(0, stem.find(mark, 1));
    for (const std::string_view ending : {".lock", ".swp", "~"})
        stem = without_suffix(stem, ending);
    // write-file-atomic adds a number, and others random digits.
    for (auto dot = stem.rfind('.');
         dot != stem.npos && dot > 0 && stem.find_first_not_of("0123456789abcdef-", dot + 1) == stem.npos;
         dot = stem.rfind('.'))
        stem = stem.substr(0, dot);
    if (stem == name || manager_traits::has<&manager_traits::traits::lockfiles>(name))
        return {};
    std::vector<fs::path> files;
    for (const auto each : {stem, without_prefix(stem, ".")})
        if (!is_one_of(each, {"", ".", ".."}))
            add_once(files, path.parent_path() / std::string(each));
    return files;
}

inline bool is_draft_of_sed(std::string_view name) {
    return name.size() == 9 && name.starts_with("sed") && std::ranges::all_of(name, is_alphanumeric);
}

inline bool may_be_draft_of(const fs::path& finished, const fs::path& path) {
    const auto name = after_last(path.native(), "/");
    return without_suffix(path.native(), name) ==
               without_suffix(finished.native(), after_last(finished.native(), "/")) &&
           (is_draft_of_sed(name) || includes(finished_files_of(path), finished));
}

/// Its name is random, and does not tell what it will become.
inline bool is_nameless_draft(std::string_view name) {
    return is_draft_of_sed(name) || (name.size() == 10 && name.starts_with(".tmp")) ||
           name.starts_with(".goutputstream-");
}

/// `path` is relative to git's folder.
inline bool is_draft_of_git(std::string_view path) {
    const auto lower = lowercase(path);
    return lower.ends_with(".lock") || lower == "packed-refs.new" || lower.starts_with("sharedindex_") ||
           (lower.starts_with("reftable/") && contains(lower, ".temp"));
}

} // namespace cruft::sandbox
