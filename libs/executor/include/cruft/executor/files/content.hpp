#pragma once

#include <cruft/core/files/temporary.hpp>
#include <cruft/executor/files/beneath.hpp>

#include <mutex>

// Reading and replacing the file at a place.
namespace cruft::executor {

inline constexpr off_t max_file_bytes = off_t{32} << 20;

struct content {
    std::string bytes;
    struct stat status;

    bool is_binary() const {
        return std::string_view(bytes).substr(0, 8000).find('\0') != std::string_view::npos;
    }
};

/// Nothing if there is no file. `shown` is its name for messages.
inline std::optional<content> read_at(int folder, const std::string& name, std::string_view shown) {
    // Non-blocking, so that a FIFO is refused and not waited for.
    const descriptor file(
        ::openat(folder, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    content found{};
    if (!file && errno == ENOENT)
        return std::nullopt;
    if (!file || ::fstat(file.get(), &found.status) != 0)
        throw refusal(fault::policy_denied, "cannot open \"", shown, "\": ", describe_errno(errno));
    if (!S_ISREG(found.status.st_mode))
        throw refusal(fault::invalid_request, '"', shown, "\" is not a regular file");
    if (found.status.st_size > max_file_bytes)
        throw refusal(fault::invalid_request, '"', shown, "\" is larger than the limit of ",
                      max_file_bytes >> 20, " MiB");
    found.bytes.resize(static_cast<std::size_t>(found.status.st_size));
    const auto got =
        uninterrupted([&] { return ::read(file.get(), found.bytes.data(), found.bytes.size()); });
    if (got < 0)
        throw refusal(fault::tool_failed, "cannot read \"", shown, "\": ", describe_errno(errno));
    found.bytes.resize(static_cast<std::size_t>(got));
    return found;
}

inline std::optional<content> read_at(const place& where, std::string_view shown) {
    return where.missing.empty() ? read_at(where.parent.get(), where.name, shown) : std::nullopt;
}

/// Held while a large file is in memory, so that many clients cannot each have one there.
inline std::unique_lock<std::mutex> turn_to_read(const place& where) {
    static std::mutex large_files;
    struct stat status {};
    const bool is_large =
        ::fstatat(where.parent.get(), where.name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_size > (off_t{1} << 20);
    return is_large ? std::unique_lock(large_files) : std::unique_lock<std::mutex>();
}

/// JSON could not carry anything else, and writing it back would damage the file.
inline content read_text_at(const place& where, std::string_view shown) {
    auto found = read_at(where, shown);
    if (!found)
        throw refusal(fault::policy_denied, '"', shown, "\" does not exist");
    if (found->is_binary() || (!is_ascii(found->bytes) && valid_utf8(found->bytes) != found->bytes))
        throw refusal(fault::invalid_request, '"', shown, "\" is ",
                      found->is_binary() ? "binary" : "not UTF-8", ", and cannot be given as text");
    return std::move(*found);
}

/// A file's next content, beside it or beside the first folder that it lacks. Nothing changes until `commit`.
class staged_file {
public:
    staged_file(place where, std::string_view bytes, const struct stat* old, mode_t mode = 0666)
        : where_(std::move(where)) {
        clear_abandoned(where_.parent.get(),
                        [](std::string_view name) { return name.starts_with(draft_prefix); });
        do {
            draft_ = concat(draft_prefix, fs::unique_path("%%%%%%%%"));
            file_ =
                descriptor(::openat(where_.parent.get(), draft_.c_str(),
                                    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old != nullptr ? 0600 : mode));
        } while (file_ && !claim(file_.get()));
        const auto& file = file_;
        // Only root may give a file away; anyone else's copy is rightly their own.
        const bool is_whole =
            file && write_all(file.get(), bytes) &&
            (old == nullptr || ((::fchown(file.get(), old->st_uid, old->st_gid) == 0 || errno == EPERM) &&
                                ::fchmod(file.get(), old->st_mode & 0777) == 0)) &&
            ::fsync(file.get()) == 0;
        if (!is_whole)
            fail();
    }
    staged_file(const staged_file&) = delete;
    staged_file& operator=(const staged_file&) = delete;
    ~staged_file() { ::unlinkat(where_.parent.get(), draft_.c_str(), 0); }

    /// The step that can still be refused.
    void make_parents() {
        for (const auto& name : std::exchange(where_.missing, {})) {
            ::mkdirat(folder(), name.c_str(), 0777);
            made_ = open_folder_at(folder(), name.c_str());
            if (!made_)
                fail();
        }
    }

    void commit() {
        make_parents();
        if (::renameat(where_.parent.get(), draft_.c_str(), folder(), where_.name.c_str()) != 0)
            fail();
    }

private:
    int folder() const { return made_ ? made_.get() : where_.parent.get(); }

    [[noreturn]] void fail() const {
        const int cause = errno;
        ::unlinkat(where_.parent.get(), draft_.c_str(), 0);
        throw refusal(cause == ENOTDIR || cause == ENAMETOOLONG ? fault::invalid_request : fault::tool_failed,
                      "cannot write \"", where_.name, "\": ", describe_errno(cause));
    }

    /// A sensitive name, since a draft holds the secrets that were put back.
    static constexpr std::string_view draft_prefix = ".env.cruft-draft-";

    place where_;
    descriptor made_;
    descriptor file_;
    std::string draft_;
};

} // namespace cruft::executor
