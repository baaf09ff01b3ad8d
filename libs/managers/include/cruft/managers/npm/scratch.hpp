#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/installed.hpp>
#include <cruft/packages/project.hpp>

namespace cruft::managers::npm {

/// A temporary mirror of the few files that npm reads to resolve a project. Each lies at its own absolute
/// path below the mirror's top, so that `file:../sibling` leads where it does outside.
class scratch_copy {
public:
    explicit scratch_copy(fs::path root) : root_(std::move(root)) {
        make_folders(mirror(root_) / "node_modules"); // It ends npm's search upward for a project.
    }

    const fs::path& top() const { return top_.path(); }
    fs::path mirror(const fs::path& real) const {
        return normal_path(top() / normal_path(real).relative_path());
    }

    void copy(const fs::path& file) const {
        if (!is_file(file) || is_file(mirror(file)))
            return;
        make_folders(mirror(file).parent_path());
        boost::system::error_code failed;
        fs::copy_file(file, mirror(file), failed);
        if (failed)
            throw error(::access(file.c_str(), R_OK) == 0 ? failure::cannot_write : failure::bad_input,
                        "cannot copy ", file, " to ", top(), ": ", failed.message());
        fs::permissions(mirror(file), fs::owner_read | fs::owner_write);
    }

    /// For settings, whose tokens must not be left in a temporary folder by a kill.
    void link(const fs::path& file) const {
        if (!is_file(file))
            return;
        make_folders(mirror(file).parent_path());
        fs::create_symlink(file, mirror(file));
    }

    /// A package's manifest, and whatever on this machine it depends on.
    void copy_package(const fs::path& folder) {
        if (!packages_.insert(folder).second)
            return;
        copy(folder / "package.json");
        const auto content = load_manifest(folder).value_or(manifest());
        for (const auto& declared : content.dependencies)
            copy_target(declared.wanted.spec, folder);
        for (const auto& each : content.overrides)
            copy_target(each.wanted.spec, folder);
        for (const auto& patch : content.patch_files)
            copy(folder / patch);
    }

    /// Copies what a spec names, if that is on this machine, and gives its real path.
    std::optional<fs::path> copy_target(std::string_view spec, const fs::path& base) {
        const auto path = local_path_of(spec);
        if (!path)
            return std::nullopt;
        const auto target =
            path->starts_with("~/") ? normal_path(path->substr(2), home_folder()) : normal_path(*path, base);
        if (path->starts_with('/') || path->starts_with("~/"))
            outside_.insert(target);
        if (is_folder(target))
            copy_package(target);
        copy(target);
        return target;
    }

    /// Without a lockfile, npm keeps the versions that are installed.
    void copy_installed_manifests() const {
        for_each_installed(root_ / "node_modules",
                           [&](const fs::path& folder) { copy(folder / "package.json"); });
        copy(root_ / "node_modules/.package-lock.json");
    }

    /// A file as npm has left it. Paths that lead out of the mirror are made to start from the real root.
    std::optional<std::string> result(const fs::path& real) const {
        auto text = read_if_present(mirror(real));
        if (text)
            for (const auto& target : outside_)
                for (const char* lead : {"\"", "file:"})
                    text = replace_all(text.value(), concat(lead, target.lexically_relative(mirror(root_))),
                                       concat(lead, target.lexically_relative(root_)));
        return text;
    }

    /// For npm's messages.
    std::string unmirrored(std::string_view text) const { return replace_all(text, top().native(), ""); }

private:
    fs::path root_;
    temporary_folder top_{"cruft-resolve"};
    std::set<fs::path> packages_;
    std::set<fs::path> outside_;
};

} // namespace cruft::managers::npm
