#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/files/walk.hpp>
#include <cruft/core/text/sha256.hpp>
#include <cruft/core/thread_pool.hpp>

#include <map>

// All that a run could load: every file of its project, node_modules and the lockfile among them.
namespace cruft::runtime_choice {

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
        for (const auto& [path, status] : list_files())
            stamp(files_.emplace_back(path), status);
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

    /// Sorted name by name, which is the order in which stored evidence has hashed them.
    std::map<fs::path, struct stat> list_files() const {
        std::map<fs::path, struct stat> files;
        const auto add = [&](const fs::path& path, entry_kind kind, int) {
            const bool is_log = kind == entry_kind::file && path.extension() == ".log" &&
                                !contains(path.native(), "/node_modules/");
            if (is_one_of(after_last(path.native(), "/"), {".git", ".cruft"}) || is_log)
                return next_step::skip;
            const auto status =
                kind == entry_kind::file || kind == entry_kind::link ? link_status_of(path) : std::nullopt;
            if (status && !includes(outputs_, std::pair(status->st_dev, status->st_ino)))
                files.emplace(path, *status);
            return next_step::enter;
        };
        walk_tree(descriptor(::open(root_.c_str(), O_RDONLY | O_CLOEXEC)).get(), root_,
                  {add, fail_on_unreadable});
        return files;
    }

    fs::path root_, runtime_;
    std::vector<std::pair<dev_t, ino_t>> outputs_;
    std::vector<fs::path> files_;
    sha256 stamper_;
};

} // namespace cruft::runtime_choice
