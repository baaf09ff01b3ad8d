#pragma once

#include <cruft/scan/scan.hpp>
#include <cruft/verify/command.hpp>

namespace cruft::verify {

/// So that a test that prints one cannot put it in the run. A .env is mostly ignored by git, and yet loaded.
inline void learn_secrets(recording& work, const scan::result& found, const subject& what) {
    for (const auto& secret : found.secrets)
        work.redact.learn(secret, recording::shortest_secret);
    std::vector<fs::path> files;
    for (const auto& each : found.left_out)
        files.push_back(what.base / each.path);
    for (auto folder = what.target; is_within(folder, what.base) && folder.has_relative_path();
         folder = folder.parent_path())
        std::ranges::copy(visible_entries_of(folder),
                          std::back_inserter(files)); // The scan tells of the gap.
    for (const auto& file : files) {
        const auto text = file.filename().native().starts_with(".env") && !is_link(file)
                              ? scan::decoded(read_head(file, 1U << 20))
                              : "";
        for (const auto line : split(text, '\n')) {
            const auto value = trim(after(line, "="));
            const bool is_quoted = value.starts_with('"') || value.starts_with('\'');
            work.learn_variable(trim(before(line, "=")), is_quoted
                                                             ? before(value.substr(1), value.substr(0, 1))
                                                             : trim(before(value, " #")));
        }
    }
}

inline void record_scan(recording& work, runs::stage& stage, scan::result found, const subject& what) {
    learn_secrets(work, found, what);
    const auto hides_a_change = [&](const runs::skipped& each) {
        return each.reason == runs::omission::too_large &&
               std::ranges::binary_search(what.changed, each.path);
    };
    const auto count = [&](runs::omission reason) {
        return std::ranges::count(found.left_out, reason, &runs::skipped::reason);
    };
    stage.reason = concat(counted(found.files, "file"), ", ", counted(found.findings.size(), "finding"));
    work.add_evidence(stage, evidence_kind::listing,
                      concat(counted(found.files, "file"), " of ", found.bytes, " bytes scanned, ",
                             found.left_out.size(), " skipped"));
    if (count(runs::omission::file_limit) != 0) {
        stage.status = stage_status::blocked;
        stage.reason += "; there are more files than scan.maxFiles";
    } else if (count(runs::omission::unreadable) + count(runs::omission::unparsed) != 0 ||
               std::ranges::any_of(found.left_out, hides_a_change)) {
        stage.status = stage_status::partial;
        stage.reason += "; some could not be read or parsed";
    }
    std::map<std::string, std::string> ids;
    for (const auto& [path, hash] : found.hashes)
        ids[path] = work.add_evidence(stage, evidence_kind::file, path, hash);
    for (auto* list : {&found.findings, &found.suppressed})
        for (auto& each : *list)
            each.evidence = {ids[each.path]};
    for (std::size_t index = 0; index < found.suppressed.size(); ++index)
        found.suppressed[index].id = concat('S', index + 1);
    work.run.findings = std::move(found.findings);
    work.run.scan = {found.files, found.bytes, std::move(found.left_out), std::move(found.suppressed)};
}

inline void scan_stage(recording& work, const subject& what, const scan::listing& files) {
    work.in_stage(stage_name::scan, [&](runs::stage& stage) {
        record_scan(work, stage, scan::scan_files(files, what.scan_options, false, &work.stop), what);
    });
}

} // namespace cruft::verify
