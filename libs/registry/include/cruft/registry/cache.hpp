#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/journal.hpp>

#include <unordered_map>

namespace cruft::registry {

/// What registries have said that cannot change, so that an unchanged lockfile costs no request. It is a file
/// of `KEY<TAB>VALUE` lines, of which the last for a key counts. A cache that cannot be used only costs time.
class cache {
public:
    explicit cache(const char* name) {
        if (!variable("HOME") && !variable("XDG_CACHE_HOME"))
            return;
        path_ = cache_folder() / name;
        if (::access(path_.c_str(), R_OK) == 0 && is_file(path_))
            text_ = read_file(path_);
        auto lines = split(text_, '\n');
        lines.pop_back(); // It is empty, or still being written.
        for (const auto line : lines)
            values_[line.substr(0, line.rfind('\t'))] = after_last(line, "\t");
    }
    cache(const cache&) = delete;
    cache& operator=(const cache&) = delete;

    bool empty() const { return values_.empty(); }

    /// As the file was when it was opened.
    std::optional<std::string_view> find(std::string_view key) const {
        const auto found = values_.find(key);
        return found == values_.end() ? std::nullopt : std::optional(found->second);
    }

    void add(std::string_view key, std::string_view value) {
        if (!contains(key, "\n") && find(key) != value)
            added_ += concat(key, '\t', value, '\n');
    }

    void save() try {
        constexpr off_t max_bytes = off_t{4} << 20;
        if (added_.empty() || path_.empty())
            return;
        make_folders(path_.parent_path(), 0700);
        journal(path_).rotate(max_bytes, 1);
        journal(path_).append(std::exchange(added_, {}));
    } catch (const error&) {
        return;
    }

private:
    fs::path path_;
    std::string text_;
    std::unordered_map<std::string_view, std::string_view> values_;
    std::string added_;
};

} // namespace cruft::registry
