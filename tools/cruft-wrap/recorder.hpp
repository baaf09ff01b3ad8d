#pragma once

#include "options.hpp"
#include <cruft/managers/purpose.hpp>

#include <cruft/evidence/audit_log.hpp>
#include <cruft/managers/npm/installation.hpp>
#include <cruft/sandbox/plan/plan.hpp>
#include <cruft/sandbox/report/describe.hpp>

namespace cruft::wrap {

/// Tells of one run: the transcript before it, and the summary and the audit record after it.
class recorder {
public:
    recorder(const invocation& call, const strings& argv, std::optional<fs::path> program,
             std::optional<policy::profile> profile, managers::purpose purpose, bool uses_default_log)
        : call_(call), record_{"cruft wrap", argv, std::move(program)},
          is_guarded_install_(purpose == managers::purpose::installs),
          log_(call.args.value(log_option), uses_default_log) {
        const auto& args = call.args;
        record_.profile = profile;
        // A shim has a profile too, but never speaks.
        explains_ = !args.has(quiet_option) && (args.has(explain_option) || args.has(audit_option) ||
                                                args.has(sandbox_option) || (profile && call.verb.empty()));
    }

    bool has_work_after() const { return static_cast<bool>(log_); }
    /// Under `locked`, denials are told in another way.
    void leave_out_summary() { has_summary_ = false; }
    int log_descriptor() const { return log_.fd(); }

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
            say("control=", name_of(state.which), " level=", name_of(state.level), " reason=", state.reason);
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
            record.manager = {"npm", managers::npm::version_of(*record.resolved_binary)};
        if (rules != nullptr) {
            record.sandboxed = {rules->asked.chosen, seen};
            record.sandboxed->seen.withheld =
                sandbox::withheld_credentials(environment::current(), rules->variables);
        }
        if (ended.how == process::outcome::ending::refused)
            record.controls = policy::refused_controls(std::string(ended.cause_text()));
        if (const auto problem = log_.append(audit_line(record)))
            call_.err.line(call_.tool, ": ", *problem);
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
        const auto sandbox = rules != nullptr ? name_of(rules->asked.chosen) : "";
        // cruft-trust stops such an install unless its advisories are complete.
        record.controls = is_guarded_install_ ? controls_of_install(enforcement_of(profile_for(rules)))
                                              : controls_of_program(profile_for(rules), sandbox);
        if (rules != nullptr)
            record.controls.insert(record.controls.end(), rules->controls.begin(), rules->controls.end());
        return record;
    }

    /// Even `--quiet` does not leave exit 77 unexplained, or a changed script unsaid.
    void summarise(const sandbox::plan& rules, const sandbox::observations& seen, bool has_succeeded) const {
        if (call_.args.has(quiet_option) || (!has_summary_ && !call_.args.has(explain_option))) {
            sandbox::observations essential{.tampered = seen.tampered,
                                            .changed_scripts = seen.changed_scripts};
            if (call_.args.has(quiet_option))
                std::ranges::copy_if(seen.denied, std::back_inserter(essential.denied),
                                     &sandbox::denial::is_install);
            return print_observations(call_.err, essential, "cruft wrap: ", false);
        }
        print_observations(call_.err, seen, "cruft wrap: ", true);
        const bool misses_reads = !seen.watched_reads &&
                                  rules.level_of(policy::control::filesystem_read) == policy::level::enforced;

        if (!has_succeeded && rules.ownership_obstacle)
            call_.err.line("cruft wrap: ", *rules.ownership_obstacle);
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
    bool is_guarded_install_;
    bool explains_;
    bool has_summary_ = true;
    evidence::audit_sink log_;
};

} // namespace cruft::wrap
