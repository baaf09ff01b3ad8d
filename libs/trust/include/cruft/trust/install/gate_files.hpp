#pragma once

#include <cruft/core/base64.hpp>
#include <cruft/core/journal.hpp>
#include <cruft/core/record.hpp>
#include <cruft/trust/install/gate.hpp>
#include <cruft/trust/report/report.hpp>

// How cruft-trust and its script shell talk: the rules go down in one file, and a line for each script comes
// back in another. Paths are bytes and JSON is not, so they are stored in base64.
namespace cruft::trust {

/// What the script shell did with one script.
struct script_event {
    reported_script script;
    fs::path folder;
    std::optional<package_id> id; ///< Nothing for a package that was not judged.
    bool was_approved = false;    ///< An approved script is still stopped once another has been.
    std::string git_address{};
    std::uint64_t inode = 0;
    strings credentials{}; ///< Those that it reached for.
    bool was_overruled = false;
    std::string objection{}; ///< Why a git dependency's own dependencies kept it from being built.

    bool halts_install() const {
        return script.outcome == script_outcome::blocked || (!credentials.empty() && !was_overruled);
    }
};

inline json::value to_json(const gate_entry& entry) {
    return {{"folder", to_base64(entry.folder.native())},
            {"subject", entry.subject},
            {"integrity", entry.integrity},
            {"git", entry.git_address},
            {"state", name_of(entry.allowed.general)},
            {"scripts", cruft::to_json(entry.allowed.pinned)},
            {"own", entry.is_own},
            {"id", entry.id},
            {"granted", cruft::to_json(entry.granted)},
            {"overruled", cruft::to_json(entry.overruled)},
            {"registry_name", entry.registry_name}};
}

class gate_files {
public:
    explicit gate_files(fs::path folder) : folder_(std::move(folder)) {}

    void write_rules(const gate& rules) const {
        journal(folder_ / "gate.json")
            .append(json_line({{"runs_tests", rules.runs_tests},
                               {"needs_approvals", rules.needs_approvals},
                               {"confines", rules.confines},
                               {"links", rules.takes_linked_folders},
                               {"root", to_base64(rules.root.native())},
                               {"manager", rules.manager},
                               {"manager_folder", to_base64(rules.scripts.manager_folder.native())},
                               {"shell", rules.scripts.shell},
                               {"asks_server", rules.advisories.server.has_value()},
                               {"max_index_age", rules.advisories.max_index_age.count()},
                               {"needs_complete_checks", rules.needs_complete_checks},
                               {"variables", cruft::to_json(rules.scripts.variables)},
                               {"when_confined", cruft::to_json(rules.scripts.when_confined)},
                               {"entries", cruft::to_json(rules.entries)}}));
        for (const char* name : {"events.jsonl", "has-room"})
            const journal created(folder_ / name);
    }

    gate read_rules() const {
        const auto file = read_json(folder_ / "gate.json");
        const node root = file.object();
        gate rules{.runs_tests = root["runs_tests"].is_true(),
                   .needs_approvals = root["needs_approvals"].is_true(),
                   .confines = root["confines"].is_true(),
                   .root = from_base64(root["root"].string()),
                   .manager = root["manager"].string(),
                   .scripts = {root["shell"].string(), from_base64(root["manager_folder"].string()),
                               read_changes(root["variables"]), read_changes(root["when_confined"])},
                   .takes_linked_folders = root["links"].is_true()};
        rules.advisories = sources_from_environment(root["asks_server"].is_true());
        rules.advisories.max_index_age = std::chrono::seconds(read_as<std::int64_t>(root["max_index_age"]));
        rules.needs_complete_checks = root["needs_complete_checks"].is_true();

        for (const node each : root["entries"].elements()) {
            auto& entry = rules.entries.emplace_back(
                gate_entry{from_base64(each["folder"].string()),
                           each["subject"].string(),
                           each["integrity"].string(),
                           each["git"].string(),
                           {each["state"].as<approval_state>(),
                            each["scripts"] ? std::optional(read_scripts(each)) : std::nullopt},
                           each["own"].is_true(),
                           parse_number<package_id>(each["id"].text()).value()});
            entry.registry_name = each["registry_name"].string();
            if (each["overruled"])
                entry.overruled = read_overruling(each["overruled"]);
            for (const node granted : each["granted"].elements())
                entry.granted.push_back(read_grant_entry(granted));
        }
        return rules;
    }

    void add_event(const script_event& event) const {
        const auto& script = event.script;
        journal(folder_ / "events.jsonl")
            .append(json_line({{"subject", script.subject},
                               {"event", script.event},
                               {"command", script.command},
                               {"outcome", name_of(script.outcome)},
                               {"exit_code", cruft::to_json(script.exit_code)},
                               {"duration_ms", cruft::to_json(script.duration_ms)},
                               {"sandbox", script.sandboxed ? json::value(sandbox::to_json(*script.sandboxed))
                                                            : json::value()},
                               {"folder", to_base64(event.folder.native())},
                               {"id", cruft::to_json(event.id)},
                               {"approved", event.was_approved},
                               {"git", event.git_address},
                               {"inode", event.inode},
                               {"credentials", cruft::to_json(event.credentials)},
                               {"overruled", event.was_overruled},
                               {"objection", event.objection}}));
    }

    /// Taking a file away needs no room on the disk.
    void note_failure_to_write() const { ::unlink((folder_ / "has-room").c_str()); }
    bool has_failed_to_write() const { return !is_file(folder_ / "has-room"); }

    std::vector<script_event> read_events() const {
        const auto path = folder_ / "events.jsonl";
        const auto text = read_file(path);
        auto lines = split(text, '\n');
        lines.pop_back(); // It is empty, or still being written.
        std::vector<script_event> events;
        for (const auto line : lines) {
            const auto stored = parse_json(std::string(line), path.native());
            const node root = stored.object();
            events.push_back(
                {{root["subject"].string(), root["event"].string(), root["command"].string(),
                  root["outcome"].as<script_outcome>(), parse_number<int>(root["exit_code"].text()),
                  parse_number<std::int64_t>(root["duration_ms"].text()),
                  root["sandbox"] ? std::optional(sandbox::read_observations(root["sandbox"]))
                                  : std::nullopt},
                 from_base64(root["folder"].string()),
                 parse_number<package_id>(root["id"].text()),
                 root["approved"].is_true(),
                 root["git"].string(),
                 parse_number<std::uint64_t>(root["inode"].text()).value_or(0),
                 root["credentials"].string_list(),
                 root["overruled"].is_true(),
                 root["objection"].string()});
        }
        return events;
    }

private:
    static variable_changes read_changes(const node& stored) {
        variable_changes changes;
        for (const node each : stored.members())
            changes[std::string(each.key())] = each ? std::optional(each.string()) : std::nullopt;
        return changes;
    }

    fs::path folder_;
};

} // namespace cruft::trust
