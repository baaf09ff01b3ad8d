#pragma once

#include <cruft/core/atomic_file.hpp>
#include <cruft/core/journal.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/process/supervise.hpp>
#include <cruft/trust/gate.hpp>

// The shell that npm is given under `--enforce`: a link to this binary, in a private folder that also holds
// the rules and receives a line for each script. The link's own path is all that it needs to be told.
namespace cruft::trust {

inline constexpr const char* script_shell_name = "cruft-script-shell";

/// What the script shell did with one script.
struct script_event {
    script_fact fact;
    fs::path folder;
    std::optional<package_id> id; ///< Nothing for a package that was not judged.
    bool was_approved = false;    ///< An approved script is still stopped once another has been.
    std::string preparing{};
    std::uint64_t inode = 0;
};

namespace detail {

/// Paths are bytes and JSON is not, so they are stored in base64.
inline json::value to_json(const gate_entry& entry) {
    return {{"folder", npm::to_base64(entry.folder.native())},
            {"subject", entry.subject},
            {"integrity", entry.integrity},
            {"git", entry.git_address},
            {"stance", name_of(entry.allowed.general)},
            {"pinned", cruft::to_json(entry.allowed.pinned)},
            {"own", entry.is_own},
            {"id", entry.id}};
}

inline gate read_gate(const fs::path& folder) {
    const auto file = read_json(folder / "gate.json");
    const node root = file.object();
    gate rules{{},
               root["runs_tests"].is_true(),
               root["shell"] ? std::optional(root["shell"].string()) : std::nullopt};
    for (const node each : root["entries"].elements()) {
        permission allowed{each["stance"].as<stance>()};
        for (const node script : each["pinned"].members())
            (allowed.pinned ? *allowed.pinned : allowed.pinned.emplace())[std::string(script.key())] =
                script.string();
        rules.entries.push_back({npm::from_base64(each["folder"].string()), each["subject"].string(),
                                 each["integrity"].string(), each["git"].string(), allowed,
                                 each["own"].is_true(), parse_number<package_id>(each["id"].text()).value()});
    }
    return rules;
}

inline void append_event(const fs::path& folder, const script_event& event) {
    const auto& fact = event.fact;
    journal(folder / "events.jsonl")
        .append(json_line({{"subject", fact.subject},
                           {"event", fact.event},
                           {"command", fact.command},
                           {"fate", name_of(fact.fate)},
                           {"exit_code", cruft::to_json(fact.exit_code)},
                           {"folder", npm::to_base64(event.folder.native())},
                           {"id", cruft::to_json(event.id)},
                           {"approved", event.was_approved},
                           {"preparing", event.preparing},
                           {"inode", event.inode}}));
}

inline std::vector<script_event> read_events(const fs::path& folder) {
    const auto path = folder / "events.jsonl";
    const auto text = read_file(path);
    std::vector<script_event> events;
    // The last field is empty, or a line that is still being written.
    for (const auto line : split(std::string_view(text).substr(0, text.rfind('\n') + 1), '\n')) {
        if (line.empty())
            continue;
        const auto stored = parse_json(std::string(line), path.native());
        const node root = stored.object();
        events.push_back({{root["subject"].string(), root["event"].string(), root["command"].string(),
                           root["fate"].as<script_fate>(), parse_number<int>(root["exit_code"].text())},
                          npm::from_base64(root["folder"].string()),
                          parse_number<package_id>(root["id"].text()),
                          root["approved"].is_true(),
                          root["preparing"].string(),
                          parse_number<std::uint64_t>(root["inode"].text()).value_or(0)});
    }
    return events;
}

inline script_call current_call(const std::string& command, const std::vector<script_event>& earlier) {
    script_call call{fs::current_path(), variable("npm_lifecycle_event").value_or(""), command,
                     variable("npm_package_integrity").value_or(""),
                     std::string(before(variable("_PACOTE_NO_PREPARE_").value_or(""), "\n"))};
    call.integrity = contains(call.integrity, "-") ? call.integrity : ""; // npm writes "null" for none.
    // The last `prepare` of a clone is run by the outer npm, which does not say whose clone it is.
    for (const auto& event : earlier)
        if (call.preparing.empty() && event.folder == call.folder)
            call.preparing = event.preparing;
    return call;
}

/// An approved script runs as it would without cruft, and so does any npm that it starts.
inline process::outcome run_approved(const gate& rules, const std::string& command) {
    const auto shell = rules.users_shell.value_or("/bin/sh");
    auto variables = environment::current();
    variables.unset_if([](std::string_view name) { return name == "npm_config_script_shell"; });
    if (rules.users_shell)
        variables.set("npm_config_script_shell", shell);
    return process::supervise({shell, {shell, "-c", command}, variables});
}

} // namespace detail

/// The script shell of one install, from the side of cruft-trust.
class script_shell {
public:
    explicit script_shell(const gate& rules) {
        json::array entries;
        for (const auto& entry : rules.entries)
            entries.push_back(detail::to_json(entry));
        journal(folder_.path() / "gate.json")
            .append(json_line({{"runs_tests", rules.runs_tests},
                               {"shell", cruft::to_json(rules.users_shell)},
                               {"entries", std::move(entries)}}));
        const journal created(folder_.path() / "events.jsonl");
        fs::create_symlink(process::own_binary(), program());
    }

    fs::path program() const { return folder_.path() / script_shell_name; }
    std::vector<script_event> events() const { return detail::read_events(folder_.path()); }

private:
    temporary_folder folder_{"cruft-gate"};
};

/// The script shell itself, called as `LINK -c COMMAND`. Whatever goes wrong in it, the script does not run.
inline int run_script_shell(const strings& argv) {
    if (argv.size() != 3 || argv[1] != "-c")
        throw error(failure::usage, "expected -c COMMAND");
    const auto folder = fs::path(argv[0]).parent_path();
    const auto rules = detail::read_gate(folder);
    const auto earlier = detail::read_events(folder);
    const auto call = detail::current_call(argv[2], earlier);
    const auto [held, entry] = rule_on(rules, call);
    script_event event{{entry != nullptr ? entry->subject : npm::folder_name(call.folder), call.event,
                        call.command, script_fate::blocked},
                       call.folder,
                       entry != nullptr ? std::optional(entry->id) : std::nullopt,
                       held == stance::approved,
                       call.preparing,
                       status_of(call.folder).value().st_ino};
    const bool is_halted = std::ranges::any_of(
        earlier, [](const script_event& each) { return each.fact.fate == script_fate::blocked; });
    if (held == stance::unapproved || (held == stance::approved && is_halted)) {
        detail::append_event(folder, event);
        throw error(failure::blocked, "the ", call.event, " script of ", event.fact.subject,
                    held == stance::approved ? " was not run, since the install is blocked"
                                             : " is not approved, and was not run");
    }
    const auto ended =
        held == stance::approved ? detail::run_approved(rules, call.command) : process::outcome();
    event.fact.fate = held == stance::approved ? script_fate::ran : script_fate::skipped;
    event.fact.exit_code = held == stance::approved ? std::optional(ended.shell_status()) : std::nullopt;
    detail::append_event(folder, event);
    return process::pass_on(ended);
}

} // namespace cruft::trust
