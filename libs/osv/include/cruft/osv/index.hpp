#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/osv/advisory.hpp>
#include <cruft/osv/sqlite.hpp>

// The local index of advisories. It is never changed in place: a writer builds a whole new file and renames
// it over the old one, so readers need no lock and an interrupted update harms nothing.
namespace cruft::osv {

inline fs::path default_index_path() {
    return cache_folder() / "advisories.sqlite";
}

struct index_facts {
    instant as_of;               ///< When the data was taken from OSV.
    std::string newest_modified; ///< Where the next update starts.
    std::size_t advisories = 0;
    std::optional<instant> downloaded_whole{}; ///< When the index was last made from the whole export.
};

namespace detail {

inline constexpr std::string_view index_format = "1";

/// One interval a line, as `first<TAB>end<TAB>]` or, where the end is a fix, `first<TAB>end<TAB>)`.
inline std::string encode(const std::vector<interval>& spans) {
    std::string text;
    for (const auto& span : spans)
        text += concat(span.first, '\t', span.end, '\t', span.includes_end ? ']' : ')', '\n');
    return text;
}

inline std::vector<interval> decode(std::string_view text) {
    std::vector<interval> spans;
    for (const auto line : split(text, '\n'))
        if (const auto fields = split(line, '\t'); fields.size() == 3)
            spans.push_back({std::string(fields[0]), std::string(fields[1]), fields[2] == "]"});
    return spans;
}

} // namespace detail

/// Its errors are `failure::unavailable`.
class index {
public:
    explicit index(const fs::path& path) : database_(path, SQLITE_OPEN_READONLY, failure::unavailable) {
        database_.execute("PRAGMA mmap_size = 268435456; BEGIN");
        sqlite::statement row(database_, "SELECT format, as_of, newest_modified, advisories FROM about");
        const auto as_of =
            row.step() && row.text(0) == detail::index_format ? parse_instant(row.text(1)) : std::nullopt;
        if (!as_of)
            throw error(failure::unavailable, path, " is not an index that this version reads");
        facts_ = {*as_of, row.text(2), parse_number<std::size_t>(row.text(3)).value_or(0)};
        sqlite::statement stamp(database_, "PRAGMA user_version");
        if (const auto hours = stamp.step() ? parse_number<int>(stamp.text(0)).value_or(0) : 0; hours != 0)
            facts_.downloaded_whole = instant(std::chrono::hours(hours));
    }

    const index_facts& facts() const { return facts_; }

    /// Reads all of the file.
    void verify() const {
        sqlite::statement check(database_, "PRAGMA quick_check(1)");
        if (!check.step() || check.text(0) != "ok")
            throw error(failure::unavailable, "the index is damaged");
    }

    findings look_up(const std::vector<packages::release>& releases) const {
        findings found(releases.size());
        found.checked.flip();
        sqlite::statement rows(
            database_,
            "SELECT intervals, id, aliases, summary, severity, malicious FROM affected WHERE package = ?");
        for (std::size_t i = 0; i < releases.size(); ++i)
            for (rows.with({releases[i].name}); rows.step();)
                if (const auto spans = detail::decode(rows.text(0)); covers(spans, releases[i].version))
                    found.matches[i].push_back({advisory_in(rows), fix_for(spans, releases[i].version)});
        return found;
    }

private:
    static advisory advisory_in(const sqlite::statement& row) {
        const auto aliases = row.text(2);
        const auto ids = aliases.empty() ? std::vector<std::string_view>() : split(aliases, ' ');
        return {row.text(1), strings(ids.begin(), ids.end()), row.text(3),
                from_name<policy::severity>(row.text(4)).value_or(policy::severity::unknown),
                row.text(5) == "1"};
    }

    sqlite::database database_;
    index_facts facts_;
};

/// Builds the next index. The caller holds `lock_index`.
class index_writer {
public:
    enum class start { empty, from_current };

    index_writer(const fs::path& path, start from)
        : draft_(path, 0600),
          database_(prepare(draft_, path, from), SQLITE_OPEN_READWRITE, failure::cannot_write),
          replaces_(from == start::from_current) {
        database_.execute(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY; BEGIN;"
            "CREATE TABLE IF NOT EXISTS about (format, as_of, newest_modified, advisories);"
            "CREATE TABLE IF NOT EXISTS affected (package TEXT, id TEXT, intervals, aliases, summary, "
            "severity, malicious)");
        insert_.emplace(database_, "INSERT INTO affected VALUES (?, ?, ?, ?, ?, ?, ?)");
        erase_.emplace(database_, "DELETE FROM affected WHERE id = ?");
    }

    void put(const record& entry) {
        const auto& about = entry.about;
        if (replaces_)
            erase_.value().with({about.id}).step();
        for (const auto& [name, spans] : entry.affected)
            insert_.value()
                .with({name, about.id, detail::encode(spans), join(about.aliases, " "), about.summary,
                       name_of(about.grade), about.malicious ? "1" : "0"})
                .step();
    }

    void commit(instant as_of, std::string_view newest_modified) {
        database_.execute("CREATE INDEX IF NOT EXISTS by_package ON affected (package);"
                          "CREATE INDEX IF NOT EXISTS by_id ON affected (id); DELETE FROM about");
        sqlite::statement(database_, "INSERT INTO about SELECT ?, ?, ?, count(DISTINCT id) FROM affected")
            .with({detail::index_format, format_instant(as_of), newest_modified})
            .step();
        // SQLite's own field for a number of the application's holds the hour of the whole export.
        if (!replaces_)
            database_.execute(concat("PRAGMA user_version = ",
                                     std::chrono::floor<std::chrono::hours>(as_of).time_since_epoch().count())
                                  .c_str());
        database_.execute("COMMIT");
        draft_.commit();
    }

private:
    static const fs::path& prepare(const draft_file& draft, const fs::path& current, start from) {
        if (from == start::from_current)
            fs::copy_file(current, draft.path(), fs::copy_options::overwrite_existing);
        return draft.path();
    }

    draft_file draft_;
    sqlite::database database_;
    std::optional<sqlite::statement> insert_, erase_;
    bool replaces_;
};

/// Waits for other writers, and clears away what killed ones left.
inline descriptor lock_index(const fs::path& path) {
    make_folders(path.parent_path(), 0700);
    auto lock = lock_exclusively(path.parent_path());
    std::ranges::for_each(draft_file::abandoned(path), remove_file);
    return lock;
}

} // namespace cruft::osv
