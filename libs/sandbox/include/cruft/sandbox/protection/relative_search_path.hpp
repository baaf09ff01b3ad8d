#pragma once

#include <cruft/process/locate.hpp>
#include <cruft/sandbox/protection/scope.hpp>

namespace cruft::sandbox {

/// An entry of PATH such as `./bin`, or an empty one, means another folder wherever the user stands. None of
/// those may get a program that would take the place of one of this machine's.
class relative_search_path {
public:
    relative_search_path() {
        for (const auto& listed : process::search_path()) {
            if (listed.is_absolute())
                absolute_.push_back(listed);
            else if (!contains(listed.native(), "node_modules/")) // Those have rules of their own.
                add_once(endings_, std::string(without_suffix(normal_path(listed, "/").native(), "/")));
        }
    }

    bool forbids(const fs::path& path, change kind) const {
        if (endings_.empty() || (kind != change::write && !brings_contents(kind)))
            return false;
        const auto is_searched = [&](const fs::path& folder) {
            return std::ranges::any_of(
                endings_, [&](const std::string& each) { return folder.native().ends_with(each); });
        };
        const auto has_program = [&](const fs::path& folder) {
            return process::is_executable(folder / path.filename());
        };
        const bool is_whole_folder = kind == change::make_special || kind == change::receive_other;
        return (is_whole_folder && !includes(endings_, "") && is_searched(path)) ||
               (is_searched(path.parent_path()) && std::ranges::any_of(absolute_, has_program));
    }

private:
    strings endings_; ///< Each starts with a slash, or is empty.
    std::vector<fs::path> absolute_;
};

} // namespace cruft::sandbox
