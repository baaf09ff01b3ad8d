#pragma once

#include <cruft/core/files/journal.hpp>
#include <cruft/core/json/record.hpp>
#include <cruft/core/text/base64.hpp>
#include <cruft/trust/install/script_rules.hpp>
#include <cruft/trust/report/report.hpp>

// What became of each script. The process that decides it adds a line to a file, which cruft-trust reads
// afterwards.
namespace cruft::trust {

/// What the script shell did with one script.
struct script_event {
    reported_script script;
    fs::path folder;
    std::optional<package_id> id; ///< Nothing for a package that was not judged.
    bool was_approved = false;    ///< An approved script is still stopped once another has been.
    std::string git_address{};
    bool is_in_clone = false;
    std::uint64_t inode = 0;
    strings credentials{}; ///< Those that it reached for.
    bool was_overruled = false;
    strings added_commands{};
    std::optional<trust::objection>
        objection{}; ///< Why a git dependency's own dependencies kept it from being built.
    std::optional<trust::objection>
        about_bundles{};      ///< The manager may delete the evidence when the script fails.
    bool is_borrowed = false; ///< Its text is not the package's own.

    bool halts_install() const {
        return script.outcome == script_outcome::blocked || (!credentials.empty() && !was_overruled) ||
               !added_commands.empty();
    }

    static void fields(auto& self, auto field) {
        field("subject", self.script.subject);
        field("event", self.script.event);
        field("command", self.script.command);
        field("outcome", self.script.outcome);
        field("exit_code", self.script.exit_code);
        field("duration_ms", self.script.duration_ms);
        field("sandbox", self.script.sandboxed);
        field("folder", in_base64(self.folder));
        field("id", self.id);
        field("was_approved", self.was_approved);
        field("git_address", self.git_address);
        field("is_in_clone", self.is_in_clone);
        field("inode", self.inode);
        field("credentials", self.credentials);
        field("was_overruled", self.was_overruled);
        field("added_commands", self.added_commands);
        field("objection", self.objection);
        field("about_bundles", self.about_bundles);
        field("is_borrowed", self.is_borrowed);
    }
};

class script_log {
public:
    explicit script_log(fs::path folder) : folder_(std::move(folder)) {}

    void create() const {
        for (const char* name : {"events.jsonl", "has-room"})
            const journal created(folder_ / name);
    }

    void add(const script_event& event) const {
        journal(folder_ / "events.jsonl").append(json_line(to_json(event)));
    }

    /// Taking a file away needs no room on the disk.
    void note_failure_to_write() const { ::unlink((folder_ / "has-room").c_str()); }
    bool has_failed_to_write() const { return !is_file(folder_ / "has-room"); }

    std::vector<script_event> events() const {
        const auto path = folder_ / "events.jsonl";
        const auto text = read_file(path);
        auto lines = split(text, '\n');
        lines.pop_back(); // It is empty, or still being written.
        std::vector<script_event> found;
        for (const auto line : lines)
            found.push_back(read_as<script_event>(parse_json(std::string(line), path.native()).object()));
        return found;
    }

private:
    fs::path folder_;
};

} // namespace cruft::trust
