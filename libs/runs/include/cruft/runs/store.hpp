#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/runs/run.hpp>

// A folder of runs. Each is written under a draft's name and then renamed, so one that has an id is whole.
namespace cruft::runs {

/// Ids sort by time.
inline std::string new_run_id(instant time) {
    auto digits = format_instant(time);
    std::erase_if(digits, [](char c) { return !is_alphanumeric(c); });
    return concat(digits, '-', fs::unique_path("%%%%%%"));
}

inline bool is_run_id(std::string_view name) {
    return name.size() == 26 && is_digit(name[0]) && name[8] == 'T' && is_made_of(name, "-");
}

inline run read_run(const document_node& root) {
    require_schema_version(root);
    return read_as<run>(root);
}

class store {
public:
    explicit store(fs::path folder) : folder_(std::move(folder)) {}

    /// Fails before any work is done if runs cannot be stored.
    void prepare() const {
        make_folders(folder_.parent_path());
        make_folders(folder_, 0700);
        if (!cruft::status_of(folder_ / ".gitignore") && !is_link(folder_ / ".gitignore") &&
            std::ranges::all_of(entries_of(folder_),
                                [](const fs::path& entry) { return is_run_id(entry.filename().native()); }))
            write_file(folder_ / ".gitignore", "*\n");
        if (::access(folder_.c_str(), W_OK) != 0)
            throw_errno(failure::cannot_write, "cannot store runs in ", folder_);
    }

    fs::path save(const run& done, const std::vector<event>& events,
                  const std::map<std::string, std::string>& artifacts) const {
        prepare();
        const auto lock = lock_exclusively(folder_);
        for (const auto& entry : entries_of(folder_))
            if (entry.filename().native().starts_with(draft_prefix))
                remove_tree(entry);
        const temporary_folder draft(draft_prefix, folder_);
        const auto write = [&](const std::string& name, const std::string& text) {
            write_file(draft.path() / name, text, 0600);
        };
        make_folders(draft.path() / "artifacts", 0700);
        for (const auto& [name, text] : artifacts)
            write(name, text);
        const auto whole = to_json(done);
        for (const auto& [name, part] :
             {std::pair("findings.json", "findings"), std::pair("tests.json", "testSummary"),
              std::pair("evidence.json", "evidence"), std::pair("stages.json", "stages")})
            write(name, indented_json(whole.at(part)));
        std::string trail;
        for (const auto& each : events)
            trail += json_line(to_json(each));
        write("audit.jsonl", trail);
        write("run.json", indented_json(whole));
        if (::rename(draft.path().c_str(), (folder_ / done.id).c_str()) != 0)
            throw_errno(failure::cannot_write, "cannot store the run in ", folder_);
        return folder_ / done.id;
    }

    /// Oldest first.
    strings ids() const {
        strings found;
        for (const auto& entry : entries_of(folder_))
            if (is_run_id(entry.filename().native()) && is_file(entry / "run.json"))
                found.push_back(entry.filename().native());
        return found;
    }

    /// `name` is an id or `latest`.
    fs::path find(const std::string& name) const {
        auto known = ids();
        if (name != "latest" && !includes(known, name))
            throw error(failure::usage, "there is no run \"", name, "\" in ", folder_);
        // One that a clone has brought is not private, and may be dated to stay the latest for good.
        std::erase_if(known, [&, limit = new_run_id(now() + std::chrono::minutes(1))](const std::string& id) {
            return id > limit || (cruft::status_of(folder_ / id).value().st_mode & 077) != 0;
        });
        if (name == "latest" && known.empty())
            throw error(failure::usage, "no run is stored in ", folder_, "; make one with: cruft-review .");
        return folder_ / (name == "latest" ? known.back() : name);
    }

private:
    static constexpr std::string_view draft_prefix = ".cruft-draft";
    fs::path folder_;
};

inline std::vector<event> read_events(const fs::path& run_folder) {
    const auto path = run_folder / "audit.jsonl";
    const auto text = read_file(path);
    std::vector<event> events;
    for (const auto line : split(text, '\n'))
        if (!trim(line).empty())
            events.push_back(read_as<event>(
                parse_json(std::string(line), concat(path, ", event ", events.size() + 1)).object()));
    return events;
}

} // namespace cruft::runs
