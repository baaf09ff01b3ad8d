#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/secrets/paths.hpp>

#include <archive.h>
#include <archive_entry.h>

#include <set>

// A package's files, in a folder of cruft's own. Only regular files are ever made, so no link can lead a
// later entry or a reader elsewhere. Read `unpack` first.
namespace cruft::inspect {

inline constexpr std::uint64_t max_archive_bytes = std::uint64_t{1} << 30,
                               max_unpacked_bytes = std::uint64_t{2} << 30;
inline constexpr std::size_t max_entries = 200'000, max_path_steps = 100;

struct package_files {
    fs::path folder;
    std::set<std::string> paths{}; ///< Relative.
    strings native{};              ///< Those that are programs or libraries for some machine.
    strings links{};               ///< Those of a folder, which a manager would follow. They are left out.
    strings escaping{};            ///< The entries whose names lead out of the folder. They are left out.
};

/// `for_running` leaves out what no program loads.
enum class unpacking { whole, for_running };

namespace detail {

inline bool is_machine_code(std::string_view start) {
    return start.starts_with("\177ELF") || start.starts_with("\xCF\xFA\xED\xFE") ||
           start.starts_with("\xCA\xFE\xBA\xBE") ||
           (start.starts_with("MZ") && contains(start.substr(0, 1024), std::string_view("PE\0\0", 4)));
}

class package_writer {
public:
    package_writer(const fs::path& folder, std::string source) : files{folder}, source_(std::move(source)) {
        make_folders(folder);
    }

    /// A later entry of the same name replaces the earlier one, as in an install.
    void begin(const std::string& path, bool is_executable) {
        if (split(path, '/').size() > max_path_steps)
            reject("has a path of more than ", max_path_steps, " steps");
        const auto place = files.folder / path;
        // If that fails, so does the opening.
        if (boost::system::error_code failed; place.parent_path() != last_folder_)
            fs::create_directories(last_folder_ = place.parent_path(), failed);
        file_ = descriptor(
            ::open(place.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, is_executable ? 0755 : 0644));
        if (!file_)
            throw_errno(errno == ENOSPC ? failure::cannot_write : failure::bad_input, "cannot unpack ", path,
                        " of ", source_);
        path_ = *files.paths.insert(path).first;
        is_at_start_ = true;
    }

    void write(std::string_view piece) {
        if (std::exchange(is_at_start_, false) && is_machine_code(piece))
            files.native.push_back(path_);
        if (!write_all(file_.get(), piece))
            throw_errno(failure::cannot_write, "cannot unpack ", source_);
    }

    /// For every entry, also one that is left out.
    void count(std::int64_t size) {
        if (++entries_ > max_entries)
            reject("has more than ", max_entries, " entries");
        if (size < 0 || (bytes_ += static_cast<std::uint64_t>(size)) > max_unpacked_bytes)
            reject("holds more than ", max_unpacked_bytes >> 30U, " GiB");
    }

    template <class... Parts>
    [[noreturn]] void reject(const Parts&... reason) const {
        throw error(failure::bad_input, source_, ' ', reason...);
    }

    package_files files;

private:
    std::string source_, path_;
    fs::path last_folder_;
    descriptor file_;
    std::size_t entries_ = 0;
    std::uint64_t bytes_ = 0;
    bool is_at_start_ = false;
};

/// Managers drop the first step, whatever it is called.
inline std::string inner_path(std::string_view entry) {
    auto steps = split(after(entry, "/"), '/');
    std::erase_if(steps, [](std::string_view step) { return step.empty() || step == "."; });
    return join(steps, "/");
}

inline bool is_never_loaded(std::string_view path) {
    return std::ranges::any_of(
        std::array{".d.ts", ".d.mts", ".d.cts", ".js.map", ".mjs.map", ".ts.map", ".md"},
        [&](const char* ending) { return path.ends_with(ending); });
}

} // namespace detail

/// `name` is what errors call the archive. `folder` must be new.
inline package_files unpack(const fs::path& file, const std::string& name, const fs::path& folder,
                            unpacking depth = unpacking::whole) {
    constexpr std::size_t block = std::size_t{1} << 17;
    detail::package_writer writer(folder, name);
    const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                        &archive_read_free);
    const auto fail = [&] {
        const char* cause = archive_error_string(reader.get());
        writer.reject("is no whole tar archive: ", cause != nullptr ? cause : "it is damaged");
    };
    archive_read_support_filter_gzip(reader.get());
    archive_read_support_format_tar(reader.get());
    // Managers read on past an end mark.
    archive_read_set_format_option(reader.get(), "tar", "read_concatenated_archives", "1");
    if (archive_read_open_filename(reader.get(), file.c_str(), block) != ARCHIVE_OK)
        fail();
    std::string buffer(block, '\0');
    archive_entry* entry = nullptr;
    for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
        if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || archive_entry_pathname(entry) == nullptr)
            fail();
        writer.count(archive_entry_size(entry));
        const std::string_view given = archive_entry_pathname(entry);
        const auto path = detail::inner_path(given);
        if (includes(split(given, '/'), "..")) {
            writer.files.escaping.emplace_back(given);
            continue;
        }
        if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr ||
            path.empty() || (depth == unpacking::for_running && detail::is_never_loaded(path)))
            continue;
        writer.begin(path, (archive_entry_perm(entry) & 0111) != 0);
        while (const auto size = archive_read_data(reader.get(), buffer.data(), block)) {
            if (size < 0)
                fail();
            writer.write({buffer.data(), static_cast<std::size_t>(size)});
        }
    }
    return std::move(writer.files);
}

/// The same for a package that lies in a folder. What is installed there is left out, and so are credentials,
/// which are the user's and must not be in reach of the run.
inline package_files copy_package(const fs::path& source, const fs::path& folder) {
    detail::package_writer writer(folder, source.native());
    const auto on_entry = [&](const fs::path& path, entry_kind kind, int) {
        const auto inner = path.lexically_relative(source).native();
        if (inner == "node_modules" || path.filename() == ".git" || secrets::is_credential_path(inner) ||
            secrets::is_manager_settings(inner))
            return next_step::skip;
        if (kind == entry_kind::link)
            writer.files.links.push_back(inner);
        if (const auto status = kind == entry_kind::file ? status_of(path) : std::nullopt) {
            writer.count(status->st_size);
            writer.begin(inner, (status->st_mode & 0111) != 0);
            writer.write(read_file(path));
        }
        return next_step::enter;
    };
    walk_tree(source, {on_entry, fail_on_unreadable});
    return std::move(writer.files);
}

} // namespace cruft::inspect
