#pragma once

#include <cruft/http/client.hpp>
#include <cruft/osv/import.hpp>

// Keeping the index current from the place where OSV publishes its export.
namespace cruft::osv {

inline constexpr std::string_view public_export = "https://storage.googleapis.com/osv-vulnerabilities/npm";

class index_updater {
public:
    index_updater(std::string_view export_url, fs::path index_path, http::settings options,
                  progress_handler progress)
        : base_(concat(without_suffix(export_url, "/"), '/')), path_(std::move(index_path)),
          options_(std::move(options)), progress_(std::move(progress)) {}

    /// The number of records fetched one by one, or nothing if the whole export was. The caller holds
    /// `lock_index`.
    std::optional<std::size_t> run() {
        const auto since = current_mark();
        const auto changes = since ? std::optional(changes_since(*since)) : std::nullopt;
        if (changes && changes->ids.size() <= max_single_records && apply(*changes))
            return changes->ids.size();
        download_all();
        return std::nullopt;
    }

private:
    struct change_list {
        strings ids;
        std::string newest;
    };

    /// Past this, the whole export is the quicker download.
    static constexpr std::size_t max_single_records = 5000;

    /// The export is no snapshot: a record can first appear with an earlier time than one that was listed
    /// before it. So each update goes back this far, and what comes later still is caught by the next whole
    /// download.
    static constexpr auto overlap = std::chrono::hours(24);
    static constexpr auto max_age_of_download = std::chrono::days(7);

    /// Nothing if it is time for the whole export.
    std::optional<std::string> current_mark() const try {
        const index current(path_);
        current.verify();
        const auto& facts = current.facts();
        if (!parse_instant(facts.newest_modified) || !facts.downloaded_whole ||
            started_ - *facts.downloaded_whole > max_age_of_download)
            return std::nullopt;
        return facts.newest_modified;
    } catch (const error&) {
        return std::nullopt; // Missing or damaged: start afresh.
    }

    std::string body_of(http::response answer, std::string_view file) const {
        if (!answer.ok())
            throw error(failure::unavailable, "cannot download ", file, " from ", split_url(base_).authority,
                        ": ", answer.failure);
        return std::move(answer.body);
    }

    /// Lines are `time,id`, newest first.
    change_list changes_since(const std::string& mark) const {
        const auto list = body_of(http::fetch({base_ + "modified_id.csv"}, options_), "modified_id.csv");
        change_list changes{{}, mark};
        for (const auto line : split(trim(without_bom(list)), '\n')) {
            const auto time = parse_instant(before(line, ","));
            const auto id = trim(after(line, ","));
            if (!time || !is_valid_id(id))
                throw error(failure::bad_input,
                            "modified_id.csv has a line that is not \"time,id\": ", line.substr(0, 80));
            if (*time + overlap < parse_instant(mark))
                continue;
            changes.ids.emplace_back(id);
            changes.newest = std::max(changes.newest, std::string(before(line, ",")));
        }
        return changes;
    }

    /// False if a listed record is gone, which only the whole export can settle.
    bool apply(const change_list& changes) const {
        bool is_whole = true;
        index_writer writer(path_, index_writer::start::from_current);
        std::vector<http::request> requests;
        for (const auto& id : changes.ids)
            requests.push_back({concat(base_, id, ".json")});
        std::size_t done = 0;
        http::fetch_all(requests, options_, [&](std::size_t position, http::response answer) {
            const auto file = changes.ids[position] + ".json";
            is_whole = is_whole && answer.status != 404;
            if (is_whole)
                writer.put(read_record(parse_json(body_of(std::move(answer), file), file).object()));
            progress_("Updating", ++done, requests.size());
        });
        if (is_whole)
            writer.commit(started_, changes.newest);
        return is_whole;
    }

    void download_all() const {
        constexpr std::uint64_t max_export_bytes = std::uint64_t{4} << 30;
        draft_file download(path_, 0600); // Never committed; as a draft it is cleared away even after a kill.
        std::uint64_t done = 0;
        const auto save = [&](std::string_view piece, std::uint64_t total) {
            if ((done += piece.size()) > max_export_bytes)
                throw error(failure::bad_input, "all.zip is larger than the limit of ",
                            max_export_bytes >> 30, " GiB");
            download.write(piece);
            progress_("Downloading", done, total);
        };
        body_of(http::fetch({.url = base_ + "all.zip", .sink = save}, options_), "all.zip");
        import_export(download.path(), "all.zip", path_, started_, progress_);
    }

    std::string base_;
    fs::path path_;
    http::settings options_;
    progress_handler progress_;
    instant started_ = now();
};

} // namespace cruft::osv
