#pragma once

#include "options.hpp"

#include <cruft/osv/update.hpp>

// The verb `db`.
namespace cruft::trust_tool {

enum class db_action { update, import, status };

constexpr auto names_of(db_action) {
    return name_list("update", "import", "status");
}

/// Draws on a terminal only, at most ten times a second, and clears its line at the end.
class progress_bar {
public:
    explicit progress_bar(const console& out) : out_(out) {}
    progress_bar(const progress_bar&) = delete;
    progress_bar& operator=(const progress_bar&) = delete;
    ~progress_bar() { out_.progress(); }

    void operator()(std::string_view step, std::uint64_t done, std::uint64_t total) {
        constexpr std::size_t width = 30;
        if (now() < next_drawing_)
            return;
        next_drawing_ = now() + std::chrono::milliseconds(100);
        if (total < done || total == 0)
            out_.progress(concat(step, ' ', done >> 20, " MiB"));
        else
            out_.progress(concat(step, " [", padded(std::string(width * done / total, '#'), width), "] ",
                                 100 * done / total, '%'));
    }

private:
    const console& out_;
    instant next_drawing_;
};

/// The data is as old as the file, however late it is imported.
inline void import_index(const invocation& call, const fs::path& archive, const fs::path& path) {
    const auto status = status_of(archive);
    if (!status)
        throw_errno(failure::bad_input, "cannot read ", archive);
    const auto lock = osv::lock_index(path);
    progress_bar bar(call.err);
    osv::import_export(archive, archive.native(), path,
                       std::min(now(), instant(std::chrono::seconds(status->st_mtime))), std::ref(bar));
}

inline std::optional<std::size_t> update_index(const invocation& call, const fs::path& path) {
    if (call.args.has(offline_option))
        throw error(failure::usage,
                    "db update needs a server; without one, use: cruft-trust db import all.zip");
    const auto lock = osv::lock_index(path);
    progress_bar bar(call.err);
    const auto url = variable("CRUFT_OSV_EXPORT_URL").value_or(std::string(osv::public_export));
    return osv::index_updater(url, path,
                              {.silence_timeout = std::chrono::seconds(30),
                               .network = managers::all().front()->registries("").network},
                              std::ref(bar))
        .run();
}

inline void print_index(const invocation& call, const fs::path& path, std::optional<std::size_t> fetched) {
    const auto facts = is_file(path) ? std::optional(osv::index(path).facts()) : std::nullopt;
    const bool is_fresh = facts && now() - facts->as_of <= sources_of(call.args).max_index_age;
    std::string state = is_fresh ? "fresh" : "stale";
    if (!facts)
        state = "missing";
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("index", nested{[&](auto inner) {
                      inner("path", path);
                      inner("state", state);
                      inner("advisories", facts ? facts->advisories : 0);
                      inner("as_of", unless_empty(facts ? format_instant(facts->as_of) : ""));
                      inner("newest_record", facts ? std::optional(facts->newest_modified) : std::nullopt);
                  }});
        });
        return;
    }
    if (fetched)
        call.out.line("Fetched ", counted(*fetched, "recent record"), '.');
    call.out.line("Index: ", styled{is_fresh ? tone::good : tone::warning, state}, "  ", path);
    if (facts)
        call.out.line("  ", facts->advisories, " advisories as of ", format_date(facts->as_of), ", ",
                      describe_age(now() - facts->as_of), " ago; the newest is of ",
                      before(facts->newest_modified, "T"));
    if (!is_fresh)
        call.out.line("To bring it up to date: cruft-trust db update");
}

inline int database(const invocation& call) {
    call.args.expect_operands(1, 2, "update, import or status");
    const auto action = choose<db_action>(call.args.operands()[0], "db command");
    const std::size_t operands = action == db_action::import ? 2 : 1;
    call.args.expect_operands(operands, operands, "the zip file to import");
    const auto path = osv::default_index_path();
    if (action == db_action::import)
        import_index(call, call.args.operands()[1], path);
    print_index(call, path, action == db_action::update ? update_index(call, path) : std::nullopt);
    return 0;
}

} // namespace cruft::trust_tool
