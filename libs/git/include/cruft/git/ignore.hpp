#pragma once

#include <cruft/core/text/glob.hpp>

namespace cruft::git {

/// The patterns of the .gitignore files from the top of a tree down to one of its folders.
class ignore_rules {
public:
    /// `folder` is where the file lies: empty, or relative with a final slash.
    void add(std::string_view text, const std::string& folder) {
        for (auto line : split(without_bom(text), '\n')) {
            line = without_suffix(line, "\r");
            while (line.ends_with(' ') && !line.ends_with("\\ "))
                line.remove_suffix(1);
            if (line.empty() || line.starts_with('#'))
                continue;
            const auto pattern = without_suffix(without_prefix(line, "!"), "/");
            rules_.push_back({glob(without_prefix(pattern, "/")), folder.size(), contains(pattern, "/"),
                              line.ends_with('/'), line.starts_with('!')});
        }
    }

    /// To leave a folder, cut the rules back to their size on entering it.
    std::size_t size() const { return rules_.size(); }
    void cut_to(std::size_t size) {
        rules_.erase(rules_.begin() + static_cast<std::ptrdiff_t>(size), rules_.end());
    }

    bool ignores(std::string_view path, bool is_folder) const {
        for (auto each = rules_.rbegin(); each != rules_.rend(); ++each)
            if ((is_folder || !each->only_folders) &&
                each->pattern.matches(each->is_anchored ? path.substr(each->folder_length)
                                                        : after_last(path, "/")))
                return !each->is_exception;
        return false;
    }

private:
    struct rule {
        glob pattern;
        std::size_t folder_length;
        bool is_anchored;
        bool only_folders;
        bool is_exception;
    };

    std::vector<rule> rules_;
};

} // namespace cruft::git
