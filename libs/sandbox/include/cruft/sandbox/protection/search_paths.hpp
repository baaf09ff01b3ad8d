#pragma once

#include <cruft/process/locate.hpp>
#include <cruft/sandbox/protection/scope.hpp>

namespace cruft::sandbox {

namespace detail {

/// An entry such as `./bin`, or an empty one, means another folder wherever the user stands.
class searched_folders {
public:
    void add(const fs::path& listed) {
        if (listed.is_absolute())
            absolute_.push_back(real_path(listed).value_or(normal_path(listed)));
        else
            add_once(endings_, std::string(without_suffix(normal_path(listed, "/").native(), "/")));
    }

    bool has(const fs::path& folder) const {
        return includes(absolute_, folder) || std::ranges::any_of(endings_, [&](const std::string& each) {
                   return folder.native().ends_with(each);
               });
    }

    /// Whether a link or a whole folder at that path could bring one of them.
    bool lie_through(const fs::path& path) const {
        for (const auto& ending : endings_)
            for (std::string_view way = ending; !way.empty(); way = way.substr(0, way.rfind('/')))
                if (path.native().ends_with(way))
                    return true;
        return std::ranges::any_of(absolute_, [&](const fs::path& each) { return is_within(each, path); });
    }

private:
    strings endings_; ///< Each starts with a slash, or is empty.
    std::vector<fs::path> absolute_;
};

/// glibc's loader tries these below each folder that it searches.
inline bool is_for_processor(const fs::path& folder) {
    const auto name = after_last(folder.native(), "/");
    return name.starts_with("x86-64-v") || is_one_of(name, {"glibc-hwcaps", "tls", "x86_64", "haswell",
                                                            "xeon_phi", "avx512_1", "aarch64", "atomics"});
}

} // namespace detail

/// Keeps programs out of the relative folders of PATH if they would take the place of one of this machine's,
/// and libraries out of all folders of LD_LIBRARY_PATH.
class search_paths {
public:
    search_paths() {
        for (const auto& listed : process::search_path()) {
            if (listed.is_absolute())
                machines_programs_.push_back(listed);
            else if (!contains(listed.native(), "node_modules/")) // Those have rules of their own.
                for_programs_.add(listed);
        }
        if (const auto libraries = variable("LD_LIBRARY_PATH"))
            for (const auto listed : split(*libraries, ':'))
                for (const auto folder : split(listed, ';')) // The loader takes both.
                    for_libraries_.add(std::string(folder));
    }

    bool forbids(const fs::path& path, change kind) const {
        if (kind != change::write && !brings_contents(kind))
            return false;
        if ((kind == change::make_special || kind == change::receive_other) &&
            (for_programs_.lie_through(path) || for_libraries_.lie_through(path) ||
             (detail::is_for_processor(path) && is_searched_for_libraries(path))))
            return true;
        const auto name = after_last(path.native(), "/");
        const auto has_program = [&](const fs::path& folder) {
            return process::is_executable(folder / path.filename());
        };
        // Programs ask for the system's libraries with a version. A project's own build seldom has one.
        return (name.starts_with("lib") && contains(name, ".so.") &&
                is_searched_for_libraries(path.parent_path())) ||
               (for_programs_.has(path.parent_path()) &&
                std::ranges::any_of(machines_programs_, has_program));
    }

private:
    bool is_searched_for_libraries(const fs::path& folder) const {
        return for_libraries_.has(folder) ||
               (detail::is_for_processor(folder) && is_searched_for_libraries(folder.parent_path()));
    }

    detail::searched_folders for_programs_, for_libraries_;
    std::vector<fs::path> machines_programs_;
};

} // namespace cruft::sandbox
