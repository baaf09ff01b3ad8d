#pragma once

#include <cruft/osv/index.hpp>

#include <zip.h>

#include <functional>

// Building the index from OSV's export, a zip of one JSON file for each record.
namespace cruft::osv {

using progress_handler = std::function<void(std::string_view step, std::uint64_t done, std::uint64_t total)>;

namespace detail {

class export_archive {
public:
    export_archive(const fs::path& path, std::string name) : name_(std::move(name)) {
        int code = 0;
        archive_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
        if (!archive_) {
            zip_error_t cause;
            zip_error_init_with_code(&cause, code);
            const std::string reason = zip_error_strerror(&cause);
            zip_error_fini(&cause);
            throw error(failure::bad_input, "cannot read ", name_, ": ", reason);
        }
    }

    std::uint64_t size() const { return static_cast<std::uint64_t>(zip_get_num_entries(archive_.get(), 0)); }

    /// Nothing for an entry that is no JSON file.
    std::optional<record> read(std::uint64_t position) const {
        constexpr std::uint64_t max_record_bytes = std::uint64_t{64} << 20;
        zip_stat_t about;
        if (zip_stat_index(archive_.get(), position, 0, &about) != 0)
            throw error(failure::bad_input, "cannot read ", name_, ": ", zip_strerror(archive_.get()));
        if (!std::string_view(about.name).ends_with(".json"))
            return std::nullopt;
        const auto name = concat(name_, ": ", about.name);
        if (about.size > max_record_bytes)
            throw error(failure::bad_input, name, " is larger than the limit of ", max_record_bytes >> 20,
                        " MiB");
        const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
            zip_fopen_index(archive_.get(), position, 0), &zip_fclose);
        std::string text(about.size, '\0');
        // Only a read that meets the end checks the CRC.
        char beyond = 0;
        if (!file ||
            zip_fread(file.get(), text.data(), text.size()) != static_cast<zip_int64_t>(text.size()) ||
            zip_fread(file.get(), &beyond, 1) != 0)
            throw error(failure::bad_input, name, " is damaged");
        return read_record(parse_json(std::move(text), name).object());
    }

private:
    std::string name_;
    std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, &zip_discard};
};

} // namespace detail

/// Replaces the index. `name` is what errors call the archive. The caller holds `lock_index`.
inline void import_export(const fs::path& archive_path, const std::string& name, const fs::path& index_path,
                          instant as_of, const progress_handler& progress) {
    const detail::export_archive archive(archive_path, name);
    index_writer writer(index_path, index_writer::start::empty);
    std::string newest;
    bool any = false;
    for (std::uint64_t position = 0, count = archive.size(); position < count; ++position) {
        progress("Indexing", position, count);
        if (const auto entry = archive.read(position)) {
            writer.put(*entry);
            newest = std::max(newest, entry->modified);
            any = any || !entry->affected.empty();
        }
    }
    if (!any)
        throw error(failure::bad_input, name, " holds no advisory for npm");
    writer.commit(as_of, newest);
}

} // namespace cruft::osv
