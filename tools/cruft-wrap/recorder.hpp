#pragma once

#include "options.hpp"

#include <cruft/evidence/audit_log.hpp>
#include <cruft/npm/installation.hpp>
#include <cruft/sandbox/describe.hpp>
#include <cruft/sandbox/plan.hpp>

namespace cruft::wrap {

/// Tells of one run: the transcript before it, and the summary and the audit record after it.
class recorder {
public:
    recorder(const invocation& call, const strings& argv, std::optional<fs::path> program,
             std::optional<policy::profile> profile)
        : call_(call), record_{"cruft wrap", argv, std::move(program)} {
        const auto& args = call.args;
        record_.profile = profile;
        // A shim has a profile too, but never speaks.
        explains_ = !args.has(quiet_option) && (args.has(explain_option) || args.has(audit_option) ||
                                                args.has(sandbox_option) || (profile && call.verb.empty()));
        if (const auto path = args.value(log_option))
            log_.emplace(*path);
    }

    bool has_work_after() const { return log_ || call_.args.has(record_option); }
    int log_descriptor() const { return log_ ? log_->fd() : -1; }

    void begin(const sandbox::plan* rules = nullptr) const {
        if (!explains_)
            return;
        const auto record = described(rules);
        std::string transcript;
        const auto say = [&](const auto&... parts) {
            transcript += concat("cruft wrap: ", printable(concat(parts...)), '\n');
        };
        const secrets::redactor redact;
        say("command=", shell_command(redact(record.argv)));
        say("resolved=", redact(record.resolved_binary.value_or("none").native()),
            " backend=node profile=", name_of(profile_for(rules)),
            rules != nullptr ? concat(" sandbox=", name_of(rules->asked.chosen)) : "");
        if (call_.args.has(audit_option))
            say("cwd=", fs::current_path(), " argc=", record.argv.size(),
                " environment=", rules != nullptr ? "scrubbed" : "inherited");
        for (const auto& state : record.controls)
            say("control=", name_of(state.which), " level=", name_of(state.held), " reason=", state.reason);
        call_.err.write(transcript);
    }

    void end(const process::outcome& ended, const sandbox::plan* rules = nullptr,
             const sandbox::observations& seen = {}) const {
        if (rules != nullptr && ended.how != process::outcome::ending::refused)
            summarise(*rules, seen, ended.succeeded());
        if (!has_work_after())
            return;
        auto record = described(rules);
        record.ended = ended;
        if (record.resolved_binary && is_one_of(record.resolved_binary->filename().native(), {"npm", "npx"}))
            record.manager = {"npm", npm::version_of(*record.resolved_binary)};
        if (rules != nullptr) {
            record.sandboxed = {rules->asked.chosen, seen};
            record.sandboxed->seen.withheld =
                sandbox::withheld_credentials(environment::current(), rules->variables);
        }
        if (ended.how == process::outcome::ending::refused)
            record.controls = policy::refused_controls(std::string(ended.cause_text()));
        try {
            log_ ? log_->append(json_line(to_json(record)))
                 : evidence::append_to_default_log(to_json(record));
        } catch (const std::exception& problem) {
            // The default log must never trouble a program; cruft-doctor reports on it.
            if (log_)
                call_.err.line(call_.tool, ": ", problem.what());
        }
    }

private:
    policy::profile profile_for(const sandbox::plan* rules) const {
        return record_.profile.value_or(rules != nullptr ? policy::profile::ci : policy::profile::audit);
    }

    evidence::audit_record described(const sandbox::plan* rules) const {
        auto record = record_;
        boost::system::error_code deleted;
        if (auto& program = record.resolved_binary)
            program = normal_path(*program, program->is_absolute() ? "/" : fs::current_path(deleted));
        record.controls = policy::controls_of(policy::terms_of(profile_for(rules)));
        auto& confined = *std::ranges::find(record.controls, policy::control::os_process_sandbox,
                                            &policy::control_state::which);
        if (rules != nullptr) {
            confined = {confined.which, policy::level::enforced, std::string(name_of(rules->asked.chosen))};
            record.controls.insert(record.controls.end(), rules->controls.begin(), rules->controls.end());
        } else if (confined.held == policy::level::enforced) {
            confined = {confined.which, policy::level::not_available, "this is npm's own work"};
        }
        return record;
    }

    /// Even `--quiet` does not leave exit 77 unexplained.
    void summarise(const sandbox::plan& rules, const sandbox::observations& seen, bool has_succeeded) const {
        if (call_.args.has(quiet_option))
            return sandbox::print_observations(call_.err, {.tampered = seen.tampered}, "cruft wrap: ", false);
        print_observations(call_.err, seen, "cruft wrap: ", true);
        const bool misses_reads = !seen.watched_reads &&
                                  rules.level_of(policy::control::filesystem_read) == policy::level::enforced;
        if (!explains_ && !has_succeeded)
            call_.err.line("cruft wrap: this ran in the workspace sandbox; to see what it could not read: "
                           "cruft wrap --policy locked --explain -- ",
                           record_.argv.front(), " ...");
        if (!explains_)
            return;
        if (!seen.watched)
            call_.err.line("cruft wrap: not all denials could be observed");
        else if (misses_reads)
            call_.err.line("cruft wrap: ", seen.denied.empty() ? "no write or connection was denied; " : "",
                           "denied reads are listed only with --explain");
        else if (seen.denied.empty())
            call_.err.line("cruft wrap: nothing was denied");
    }

    const invocation& call_;
    evidence::audit_record record_;
    bool explains_;
    std::optional<journal> log_;
};

} // namespace cruft::wrap
