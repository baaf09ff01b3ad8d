#pragma once

#include <cruft/process/confinement.hpp>
#include <cruft/sandbox/linux/abilities.hpp>
#include <cruft/sandbox/linux/argument_pipes.hpp>
#include <cruft/sandbox/linux/file_broker.hpp>
#include <cruft/sandbox/linux/link_watch.hpp>
#include <cruft/sandbox/linux/live_report.hpp>
#include <cruft/sandbox/linux/shared_input.hpp>
#include <cruft/sandbox/linux/signal_broker.hpp>
#include <cruft/sandbox/linux/socket_broker.hpp>
#include <cruft/sandbox/linux/turn_keeper.hpp>
#include <cruft/sandbox/private_folder.hpp>

#include <functional>

// Enforcing a plan on Linux. The namespace is `kernel`, since `linux` is a macro of GCC's. Read `enforcer`
// first.
namespace cruft::sandbox::kernel {

/// Enforces one plan on one run. The supervisor enters the namespaces, so that it sees the files as the
/// program does.
class enforcer final : public process::confinement {
public:
    /// `on_start` runs once the plan is known to hold as far as the supervisor's part goes.
    enforcer(const plan& wanted, const strings& argv, std::function<void()> on_start,
             std::function<void(const observations&)> on_urgent)
        : plan_(wanted), kept_(pipes_named_in(argv)), on_start_(std::move(on_start)),
          live_(log_, std::move(on_urgent)),
          manifests_(wanted.protection, wanted.private_folder / "manifests") {
        seal_shared_input();
        if (needs_janitor() && !(folder_lock_ = temporary_folder::create(plan_.private_folder)))
            throw private_folder_taken();
    }

    /// In the supervisor, after `finish`.
    const observations& seen() const { return seen_; }

    bool needs_janitor() const override { return !is_strict(plan_.asked.chosen); }

    std::vector<int> held_descriptors() const override {
        auto held = access_ ? access_->descriptors() : std::vector<int>();
        held.insert(held.end(), {folder_lock_.get(), rules_.fd()});
        return held;
    }

    void run_in_janitor() override {
        temporary_folder::clear_abandoned_in(plan_.private_folder.parent_path());
    }

    void prepare_in_front() override {
        make_private_folders(plan_);
        file_access::allow_system(plan_, rules_);
    }

    void prepare(const std::function<void()>& await_front) override {
        if (plan_.uses_namespaces &&
            !enter_namespaces(owner_capabilities_ != 0 ? mapped_ids::all : mapped_ids::own))
            throw process::missing_feature("user namespaces", errno);
        if (::getentropy(&exec_key_, sizeof exec_key_) != 0)
            throw_errno(failure::no_sandbox, "cannot get a random number");
        if (plan_.uses_namespaces)
            arrange_mounts(plan_);
        access_.emplace(plan_, rules_, await_front);

        on_start_();
    }

    descriptor enter_in_child(int report) override {
        const auto channel = parse_number<int>(plan_.variables.get("NODE_CHANNEL_FD").value_or(""));

        // Without this, exec would give root its capabilities back.
        if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
            throw_errno(failure::no_sandbox, "cannot give up new privileges");
        rules_.restrict_self();
        kept_.insert(kept_.end(), {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, report, channel.value_or(-1)});
        process::close_all_but(kept_);
        // It needs no more, since the supervisor changes modes and times for it.
        hold_capabilities(capabilities::none, owner_capabilities_ & CAP_TO_MASK(CAP_DAC_OVERRIDE));
        const filter_options needed{is_strict(plan_.asked.chosen), plan_.watches_reads(),
                                    plan_.supervises_signals()};
        auto listener = load_filter(filters[needed.index()], exec_key_);
        if (!listener)
            throw error(failure::no_sandbox,
                        "network and filesystem-write cannot be had: ", why_no_supervision(errno).text());
        return listener;
    }

    std::uint64_t exec_key() const override { return exec_key_; }

    int attach_in_supervisor(descriptor from_child) override {
        listener_ = std::move(from_child);

        prefer_direct_wakeups(listener_.get());
        // Or each file that it opens would first get the number of a closed stream, and have to be moved.
        for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
            if (::fcntl(stream, F_GETFD) < 0)
                std::ignore = ::open("/dev/null", O_RDWR | O_CLOEXEC);
        // What the supervisor does for the program, it does with no more rights than the program has.
        hold_capabilities(capabilities::suspended, owner_capabilities_);
        files_.emplace(plan_, access_.value(), manifests_, log_);
        if (!is_strict(plan_.asked.chosen) && !plan_.asked.is_outside_project()) {
            links_.emplace(plan_, files_->rules(), files_->protected_paths());
            files_->writes().links.before_change = [this] { links_.value().note_links(); };
        }
        return listener_.get();
    }

    void serve() override {
        const auto call = notification::receive(listener_.get());
        try {
            if (call)
                turn_.carry_out([&] { dispatch(*call); });
        } catch (const std::exception&) {
            call->fail(EACCES);
        }
    }

    process::outcome finish(const process::outcome& ended, const strings& killed) override {
        live_.stop();
        turn_.stop();
        hold_capabilities(capabilities::all);
        if (files_)
            files_->remove_own_locks();
        const bool has_no_links_out = !links_ || links_->remove_links_out(log_);
        if (plan_.asked.chosen == profile::install_script)
            note_lost_downloads(plan_, log_);
        seen_ = log_.so_far();
        seen_.watched = !files_ || !files_->was_blinded();
        seen_.watched_reads = plan_.watches_reads();
        seen_.killed = killed;

        seen_.emptied = files_ ? files_->reads().emptied() : strings();
        if (needs_janitor()) {
            auto manifests = manifests_.settle();
            seen_.tampered = std::move(manifests.undone);
            seen_.changed_scripts = std::move(manifests.changed_scripts);
        }
        if (!has_no_links_out)
            seen_.tampered.emplace_back("a folder that could not be searched for links");
        const bool was_refused_install =
            !ended.succeeded() && std::ranges::any_of(seen_.denied, &denial::is_install);
        if ((seen_.tampered.empty() && !was_refused_install) ||
            ended.how == process::outcome::ending::signalled)
            return ended;
        return {process::outcome::ending::exited, exit_code_of(failure::blocked)};
    }

    void clean_up() override {
        manifests_.settle(); // In case the supervisor was killed.
        remove_tree(plan_.private_folder);
    }

private:
    /// What lets root treat another user's files as its own. It is asked for before a user namespace, which
    /// would give root capabilities that it did not have.
    static std::uint32_t owner_capabilities_for(const plan& wanted) {
        if (!wanted.overrides_permissions || !holds_capability(CAP_DAC_OVERRIDE))
            return 0;
        return CAP_TO_MASK(CAP_DAC_OVERRIDE) | (holds_capability(CAP_FOWNER) ? CAP_TO_MASK(CAP_FOWNER) : 0U);
    }

    void dispatch(const notification& call) {
        const auto number = call.number();
        if (number == SYS_umask) {
            callers_umask::may_differ = true;
            return call.proceed();
        }
        const auto* const form = std::ranges::find(file_calls, number, &file_call::number);
        if (links_ && plan_.asked.removes_links_out && form != file_calls.end() &&
            includes(std::array{file_action::make_symlink, file_action::rename, file_action::link},
                     form->action))
            links_->note_links();
        if (includes(socket_calls, number))
            (sockets_
                 ? *sockets_
                 : sockets_.emplace(plan_, files_.value().rules(), files_.value().writes(), log_, started_))
                .handle(call);
        else if (includes(scheduling_calls, number) || includes(priority_calls, number))
            supervise_scheduling(call);
        else if (includes(signal_calls, number) || number == SYS_fcntl)
            supervise_signal(call,
                             (plan_.handled.files & landlock::refer) !=
                                 0); // Landlock's `refer` tells of Linux 5.19.
        else if (form == file_calls.end() ||
                 (form->action == file_action::execute && is_strict(plan_.asked.chosen)))
            refuse_process(call);
        else if (number != SYS_execve || !refuse_install(call))
            files_.value().handle(call, *form);
    }

    /// A program that races this check installs inside the sandbox, as any could with the network granted.
    bool refuse_install(const notification& call) {
        const auto argv = plan_.asked.refuses_installs ? call.read_words(call.argument(1)) : strings();
        if (argv.empty() || !plan_.asked.is_install(find_file(call.in_proc("cwd"), true).path, argv) ||
            !is_file(route_of(call, {-1, 0}).value_or("")))
            return false;
        log_.add({.kind = access::process, .target = shell_command(argv), .is_install = true});
        call.fail(EPERM);
        return true;
    }

    void refuse_process(const notification& call) {
        log_.add({access::process,
                  call.number() == SYS_execve ? call.read_path(call.argument(0)).value_or("exec") : "fork",
                  remedy{"sandbox", "workspace"}});
        call.fail(EPERM);
    }

    const plan& plan_;
    std::vector<int> kept_; ///< The descriptors that the program gets.
    std::uint32_t owner_capabilities_ = owner_capabilities_for(plan_);
    std::function<void()> on_start_;
    instant started_ = now();
    descriptor listener_;
    std::uint64_t exec_key_ = 0;
    denial_log log_;
    live_report live_;
    ruleset rules_{plan_.handled};
    descriptor folder_lock_;
    manifest_watch manifests_;
    turn_keeper turn_{manifests_};
    std::optional<file_access> access_;
    std::optional<file_broker> files_;
    std::optional<link_watch> links_;
    std::optional<socket_broker> sockets_;
    observations seen_;
};

} // namespace cruft::sandbox::kernel
