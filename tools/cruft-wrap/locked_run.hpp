#pragma once

#include "ready_tools.hpp"
#include "start.hpp"
#include "stashed_work.hpp"

#include <cruft/locked/advice.hpp>
#include <cruft/locked/needs.hpp>
#include <cruft/locked/notices.hpp>
#include <cruft/locked/private_home.hpp>
#include <cruft/locked/question.hpp>
#include <cruft/locked/variables.hpp>
#include <cruft/managers/other_commands.hpp>

// A program under `locked`: in the workspace sandbox, with what ordinary work needs and its lasting grants.
namespace cruft::wrap {

class locked_run {
public:
    locked_run(const invocation& call, const job& task, recorder& reporter)
        : call_(call), task_(task), reporter_(reporter), subject_(find_subject()),
          lasting_(locked::grants_for(subject_)) {
        reporter.leave_out_summary();
    }

    bool is_exempt() const {
        const auto& words = task_.typed;
        const bool is_corepacks_own_work =
            words.size() > 2 &&
            is_one_of(words[2], {"enable", "disable", "install", "prepare", "pack", "cache"}) &&
            locked::runs_global_tool(subject_, "corepack");
        return lasting_.is_unconfined || is_corepacks_own_work;
    }

    /// On a terminal it may run again, with a grant that the user has just given.
    process::outcome start(process::supervision options) {
        fetch_pinned_manager(task_, subject_.where.project);
        task_ = with_versions_chosen(task_);
        make_bun_links(task_);
        // A shim could only step aside in there.
        managers::without_own_installs(shim::without_shims(environment::current()), task_.typed)
            .make_current();
        options.waits_for_janitor = false;
        const bool may_ask = !is_quiet() && locked::can_ask();
        for (;; lasting_ = locked::grants_for(subject_)) {
            auto [own_end, supervisors_end] = process::detail::make_channel();
            if (may_ask)
                options.only_keep.reset();
            else if (options.only_keep)
                options.only_keep->insert(options.only_keep->end(), {own_end.get(), supervisors_end.get()});
            auto asked = request();
            stashed_work work(subject_.where.project, asked.granted, call_.err);
            const bool may_stash = !stashed_work::is_own_step(task_.typed);
            runs_lint_staged_ = may_stash && stashed_work::is_likely_in(task_.typed, subject_);
            if (runs_lint_staged_)
                std::ranges::copy(work.spare_files(), std::back_inserter(asked.granted.guarded));
            options.exits_on_success = !work.has_spared_files();
            const auto ended =
                start_sandboxed(task_, asked, options, reporter_, events(supervisors_end.get()));
            const auto failed = receive_failure(own_end);
            // An interrupted hook's processes have ended with it, and could not tidy up.
            const bool was_cut_short = subject_.is_hook && ended.how == process::outcome::ending::signalled;
            if (may_stash && (failed.was_refused_protected_path || was_cut_short ||
                              (work.has_spared_files() && !ended.succeeded())))
                work.restore(started_);

            if (!may_ask || !failed.offer || !take_offer(*failed.offer))
                return ended;
        }
    }

private:
    /// What the supervisor tells this process of a run that has failed.
    struct failed_run {
        std::optional<locked::grant> offer{};
        bool was_refused_protected_path = false;

        static void fields(auto& self, auto field) {
            field("offer", self.offer);
            field("protected", self.was_refused_protected_path);
        }
    };

    static failed_run receive_failure(const descriptor& channel) {
        char first = 0;
        if (::recv(channel.get(), &first, 1, MSG_DONTWAIT | MSG_PEEK) <= 0)
            return {};
        std::string text(std::size_t{128} << 10, '\0');
        text.resize(static_cast<std::size_t>(
            std::max<ssize_t>(::recv(channel.get(), text.data(), text.size(), MSG_DONTWAIT), 0)));
        return read_as<failed_run>(parse_json(text, "the supervisor's report").object());
    }

    bool is_quiet() const { return call_.args.has(quiet_option); }

    locked::subject find_subject() const {
        const auto& args = call_.args;
        auto found = locked::subject_of(task_.typed);
        if (args.has(project_option) || args.has(directory_option))
            found.where = {project_of(args), is_within(found.where.package, project_of(args))
                                                 ? found.where.package
                                                 : project_of(args)};
        if (const auto script = args.value(script_option);
            script && locked::scripts_in(found.where.package).contains(*script))
            found = {.where = found.where, .script = script, .commands = {*script}};
        if (const auto command = args.value(command_option)) {
            locked::name_command(found, *command, args.value(allow_read_option));
            found.is_hook = locked::is_hook(*command) && task_.typed.front() == "/bin/sh";
        }
        return found;
    }

    sandbox::request request() const {
        auto asked = request_of(call_.args, sandbox::profile::workspace, subject_.where.project);
        auto variables = locked::sort_variables(environment::current());
        const auto typed = std::exchange(asked.granted.variables, std::move(variables.passed));
        locked::add_needs(asked, subject_);
        for (const auto& each : lasting_.allowed)
            each.add_to(asked.granted, asked.project);
        asked.granted.variables.insert(asked.granted.variables.end(), typed.begin(), typed.end());
        // What one run has been granted must not serve another.
        if (lasting_.allowed.empty() &&
            std::ranges::none_of(grant_options, [&](const option& each) { return call_.args.has(each); }))
            asked.everyday.value().sibling_servers =
                state_folder() / "servers" / locked::key_of(asked.project);
        std::erase_if(variables.withheld, [&](const std::string& name) {
            return std::ranges::any_of(asked.granted.variables,
                                       [&](const std::string& each) { return before(each, "=") == name; });
        });
        if (!is_quiet())
            tell_beforehand(variables.withheld);
        return asked;
    }

    void tell_beforehand(const strings& withheld) const {
        const auto& err = call_.err;
        strings names;
        // A value of another length is most likely one that has just been typed.
        for (const auto& name : withheld)
            if (!locked::newly_told(subject_.where.project,
                                    concat("withheld ", variable(name.c_str()).value_or("").size()), {name})
                     .empty())
                names.push_back(name);
        if (!names.empty())
            err.line("cruft: ", join(names, ", "),
                     names.size() == 1 ? " may be a secret, and is" : " may be secrets, and are",
                     " withheld from programs here. To pass one on: ",
                     locked::command_for(locked::grant_for(subject_)), " --allow-env ",
                     names.size() == 1 ? shell_command(names) : "NAME");
        const bool awaits_acceptance =
            lasting_.awaits_acceptance || std::ranges::any_of(lasting_.lapsed, &locked::grant::is_accepted);
        if (!lasting_.unreadable_requests.empty())
            err.line("cruft: this project's grants do not apply: ", lasting_.unreadable_requests);
        if (awaits_acceptance)
            err.line(locked::advice_to_accept);
        for (const auto& each : lasting_.lapsed) {
            const auto command = secrets::redactor()(locked::command_for(each));
            if (!each.is_for_former_project() && !each.is_accepted)
                err.line("cruft: ", each.whose.text(),
                         " has changed, so its grant has lapsed. To give it again: ", command);
            else if (!each.is_accepted &&
                     !locked::newly_told(subject_.where.project, "former", {each.whose.text()}).empty())
                err.line("cruft: the grant to ", each.whose.text(),
                         " was for an earlier project at this path, and has lapsed. If this is the same "
                         "project: ",
                         command);
        }
    }

    /// These run in the supervisor, which reports a failure to `channel`.
    sandbox::run_events events(int channel) {
        sandbox::run_events events{.on_end = [this, channel](const sandbox::plan& rules,
                                                             const sandbox::observations& seen,
                                                             const process::outcome& ended) {
            tell_afterwards(seen, ended, channel);
            if (ended.succeeded() && !is_quiet())
                tell_of_private_home(rules.private_folder / "home");
        }};
        if (!is_quiet())
            events.on_urgent = [this](const sandbox::observations& seen) {
                if (const auto advice = locked::advise(subject_, seen, false);
                    advice.refusals != told_ && ++times_told_ <= 10) {
                    told_ = advice.refusals;
                    print(call_.err, advice, subject_.where);
                }
            };
        return events;
    }

    void tell_afterwards(const sandbox::observations& seen, const process::outcome& ended,
                         int channel) const {
        const bool has_failed = ended.how == process::outcome::ending::exited && !ended.succeeded();
        auto needed = seen;
        // cruft takes lint-staged's own steps in its place, so they need no grant.
        if (runs_lint_staged_)
            std::erase_if(needed.denied, std::mem_fn(&sandbox::denial::is_only_gits));
        const auto advice = is_quiet() ? locked::advice() : locked::advise(subject_, needed, has_failed);
        if (has_failed || advice.refusals != told_)
            print(call_.err, advice, subject_.where);
        if (!ended.succeeded()) {
            const auto text = json_line(
                to_json(failed_run{has_failed ? advice.offer : std::nullopt,
                                   std::ranges::any_of(seen.denied, [this](const sandbox::denial& each) {
                                       return each.is_protected || each.is_only_gits ||
                                              (runs_lint_staged_ && each.kind == sandbox::access::write);
                                   })}));
            ::send(channel, text.data(), text.size(), MSG_DONTWAIT);
        }
        if (ended.succeeded() && !is_quiet())
            tell_of_daemons(seen.killed);
    }

    /// A command that starts a daemon ends soon. What outlives a longer one is a helper on its way out.
    void tell_of_daemons(strings left) const {
        std::ranges::replace(left, std::string("MainThread"),
                             std::string("node")); // As newer ones call themselves.
        std::erase_if(left, [&](const std::string& name) {
            return is_one_of(name, {"sh", "esbuild"}) || now() - started_ > std::chrono::seconds(2);
        });
        if (const auto names = locked::newly_told(subject_.where.project, "ended", left); !names.empty())
            call_.err.line("cruft: ", join(names, ", "), " was still running, and has ended with the run.");
    }

    /// A global tool keeps its login or its store there, and would seem to have saved it.
    void tell_of_private_home(const fs::path& home) const {
        if (!subject_.is_from_elsewhere || subject_.commands.empty() ||
            is_within(subject_.entry.value_or(task_.program.value()), cache_folder()))
            return;
        const auto& name = subject_.commands.front();
        if (const auto places = locked::newly_told("/", name, locked::stored_in(home)); !places.empty())
            call_.err.line("cruft: ", name, " wrote ", join_some(places),
                           " in a private home, which ends with the run. To let it keep a folder, add "
                           "--allow-write for that to: ",
                           shell_command({"cruft-policy", "grant", "--global", "--command", name}));
    }

    bool take_offer(locked::grant offer) const {
        // Said again, since the program may have left the terminal in a state that hid it.
        call_.err.write("\033[0m");
        if (!locked::ask(call_.err, concat("Grant ", offer.options_text(), " to ", offer.whose.text(),
                                           ", and run again?")))
            return false;
        if (const auto files =
                locked::exposes_env_files(offer) ? locked::env_files_in(subject_.where) : strings();
            !files.empty() && locked::ask(call_.err, concat("Hide ", join_some(files), " from it?")))
            offer.allowed.push_back({locked::allowance_kind::hide_env_files});
        locked::save_own_grant(offer);
        return true;
    }

    const invocation& call_;
    job task_;
    recorder& reporter_;
    locked::subject subject_;
    locked::applying_grants lasting_;
    std::string told_; ///< While the program ran.
    int times_told_ = 0;
    bool runs_lint_staged_ = false;
    instant started_ = now();
};

} // namespace cruft::wrap
