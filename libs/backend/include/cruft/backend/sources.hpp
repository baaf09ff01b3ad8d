#pragma once

#include <cruft/core/files.hpp>
#include <cruft/core/parallel.hpp>
#include <cruft/core/sha256.hpp>

// All that a run could load: every file of its project, node_modules and the lockfile among them.
namespace cruft::backend {

inline std::string hash_of_file(const fs::path& path) {
    const descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!file)
        throw_errno(failure::bad_input, "cannot read ", path);
    return sha256().add_file(file.get(), path.native()).hex();
}

class sources {
public:
    /// `outputs` are files that the run itself writes, such as its log.
    sources(const fs::path& root, fs::path runtime, const std::vector<fs::path>& outputs)
        : root_(root), runtime_(std::move(runtime)) {
        for (const auto& path : outputs)
            if (const auto status = status_of(path))
                outputs_.emplace_back(status->st_dev, status->st_ino);
        add(root);
        if (const auto status = status_of(runtime_))
            stamp(runtime_, *status);
        stamps = stamper_.hex();
    }

    /// Changes whenever a file does, since no program can set a change time back. If it has not, nothing need
    /// be read.
    std::string stamps;

    std::string hash_of_runtime() const { return hash_of_file(runtime_); }

    std::string hash_of_project() const {
        strings hashes(files_.size());
        for_each_in_parallel(files_.size(), [&](std::size_t index) {
            const auto& path = files_[index];
            hashes[index] = is_link(path) ? concat("-> ", fs::read_symlink(path)) : hash_of_file(path);
        });
        sha256 all;
        for (std::size_t index = 0; index < files_.size(); ++index)
            all.field(files_[index].lexically_relative(root_).native()).field(hashes[index]);
        return all.hex();
    }

private:
    void stamp(const fs::path& path, const struct stat& status) {
        stamper_.field(path.native())
            .field(
                concat(status.st_dev, ' ', status.st_ino, ' ', status.st_size, ' ', change_time_of(status)));
    }

    void add(const fs::path& folder) {

        for (const auto& path : entries_of(folder)) {
            struct stat status {};
            if (is_one_of(path.filename().native(), {".git", ".cruft"}) ||
                ::lstat(path.c_str(), &status) != 0 ||
                (S_ISREG(status.st_mode) && path.extension() == ".log" &&
                 !contains(path.native(), "/node_modules/")) ||
                includes(outputs_, std::pair(status.st_dev, status.st_ino)))
                continue;
            if (S_ISDIR(status.st_mode))
                add(path);
            else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
                stamp(files_.emplace_back(path), status);
        }
    }

    fs::path root_, runtime_;
    std::vector<std::pair<dev_t, ino_t>> outputs_;
    std::vector<fs::path> files_;
    sha256 stamper_;
};

} // namespace cruft::backend
