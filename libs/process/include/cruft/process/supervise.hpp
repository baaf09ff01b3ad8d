#pragma once

#include <cruft/process/launch.hpp>
#include <cruft/process/lent_memory.hpp>
#include <cruft/process/supervisor.hpp>

#include <functional>

namespace cruft::process {

struct supervision {
    /// Then the child and its descendants get SIGTERM, and a second later SIGKILL.
    std::optional<std::chrono::milliseconds> timeout{};

    /// If set, every other descriptor is closed here once the child has it,
    /// so that its reader sees the end as soon as the child closes it.
    std::optional<std::vector<int>> only_keep{};

    /// Runs in another process, which outlives even a SIGKILL to this one. It is done before `supervise`
    /// returns.
    std::function<void(const outcome&)> on_end{};

    confinement* sandbox = nullptr;

    /// If not, the janitor may still be removing the private folder when `supervise` returns. It holds no
    /// stream then.
    bool waits_for_janitor = true;

    /// This process then exits as soon as the program has succeeded. Freeing memory that it shares with the
    /// others would cost a copy of each page.
    bool exits_on_success = false;
};

namespace detail {

/// One supervised run: the front, perhaps a janitor, the supervisor, and the child, each the parent of the
/// next.
class supervised_run {
public:
    supervised_run(const launch& target, const supervision& options) : target_(target), options_(options) {}

    outcome run() {
        const auto started = supervisor::clock::now();
        auto [channel, far_end] = make_channel();
        const auto be_helper = [this, own = channel.get(), front = far_end.get()] {
            ::close(own);
            has_janitor() ? be_janitor(front) : be_supervisor(front);
        };
        const pid_t helper =
            lends_memory() ? lent_.emplace().start([&] { live_for(be_helper); }) : fork_into(be_helper);
        far_end.close();
        if (has_janitor())
            prepare_in_front(channel.get());
        signal_capture::deliver_to(channel.get());
        const auto ended = mirror_child(channel.get());
        const bool exits = ended && ended->succeeded() && options_.exits_on_success;
        // Only by waiting does this process account for the program's processor time, as `time` shows it.
        const bool gives_way =
            lent_ && (!exits || supervisor::clock::now() - started > std::chrono::milliseconds(100));
        if (gives_way)
            lent_->give_way();
        // After a refusal, the caller may try again with the same folder.
        int status = 0;
        if (!ended || ended->how == outcome::ending::refused || options_.waits_for_janitor || gives_way)
            uninterrupted([&] { return ::waitpid(helper, &status, 0); });
        if (exits)
            ::_exit(EXIT_SUCCESS);
        return ended.value_or(outcome::from_wait_status(status));
    }

private:
    bool has_janitor() const { return options_.sandbox != nullptr && options_.sandbox->needs_janitor(); }

    /// The janitor has no work before the run's end, and this process then has most likely none left.
    bool lends_memory() const {
        return lent_memory::is_available && has_janitor() && options_.exits_on_success &&
               !options_.waits_for_janitor;
    }

    void prepare_in_front(int channel) const try {
        options_.sandbox->prepare_in_front();
        send_message(channel, {message::subject::prepared});
    } catch (const std::exception& problem) {
        send_message(channel, {.about = message::subject::ended, .ended = outcome::refusal(problem)});
    }

    /// Gives the refusal, if there is one. The janitor must not tidy up while the front is still at work.
    std::optional<outcome> prepare_sandbox(int front) const {
        bool is_awaited = !has_janitor();
        const auto await_front = [&] {
            if (std::exchange(is_awaited, true))
                return;
            if (const auto note = receive_message(front); !note || note->about != message::subject::prepared)
                throw error(failure::no_sandbox, note ? note->ended.cause_text() : "cruft was killed");
        };
        std::optional<outcome> refusal;
        try {
            options_.sandbox->prepare(await_front);
        } catch (const missing_feature& problem) {
            refusal = outcome::refusal(problem, problem.number);
        } catch (const std::exception& problem) {
            refusal = outcome::refusal(problem);
        }
        if (!is_awaited)
            receive_message(front);
        return refusal;
    }

    template <class Work>
    static pid_t fork_into(Work work) {
        const pid_t pid = ::fork();
        if (pid < 0)
            throw_errno(failure::unavailable, "cannot start a process");
        if (pid == 0)
            live_for(work);
        return pid;
    }

    template <class Work>
    [[noreturn]] static void live_for(const Work& work) {
        try {
            work();
        } catch (const std::exception& problem) {
            write_all(STDERR_FILENO, concat("cruft: ", problem.what(), '\n'));
            ::_exit(exit_code_of(failure::internal));
        }
        ::_exit(EXIT_SUCCESS);
    }

    void release_descriptors(std::initializer_list<int> own) const {
        if (!options_.only_keep)
            return;
        auto kept = *options_.only_keep;
        kept.insert(kept.end(), own);
        if (options_.sandbox != nullptr)
            std::ranges::copy(options_.sandbox->held_descriptors(), std::back_inserter(kept));
        close_all_but(kept);
    }

    /// Otherwise each file that the supervisor opens would get such a number, and have to be moved.
    static void occupy_closed_streams() {
        int spare = 0;
        while (spare >= 0 && spare <= STDERR_FILENO)
            spare = ::open("/", O_RDONLY | O_CLOEXEC);
        ::close(spare);
    }

    /// Stops whenever the child does, which is how a shell learns of Ctrl-Z.
    std::optional<outcome> mirror_child(int channel) const {
        while (const auto note = receive_message(channel)) {
            if (note->about == message::subject::ended)
                return note->ended;
            if (note->about == message::subject::started) {
                release_descriptors({channel, lent_ ? lent_->parents_end() : -1});
                continue;
            }
            raise_with_default_action(note->signal);
            send_message(channel, {message::subject::resumed});
        }
        return std::nullopt;
    }

    /// In a session of its own, it survives a SIGKILL to the whole process group, and tidies up even then.
    void be_janitor(int front) const {
        set_process_name("cruft-janitor");
        adopt_orphans();
        const int turns = lent_ ? lent_->childs_end() : -1;
        const pid_t supervisor = fork_into([&] {
            if (lent_)
                ::close(turns);
            be_supervisor(front);
        });
        ::setsid();
        auto kept = options_.sandbox->held_descriptors();
        kept.insert(kept.end(), {turns, options_.waits_for_janitor ? STDERR_FILENO : -1});
        close_all_but(kept);
        // If nobody waits for it, that work comes last, where it takes no core from the program's start.
        if (options_.waits_for_janitor)
            options_.sandbox->run_in_janitor();
        int status = 0;
        const auto await_supervisor = [&] {
            uninterrupted([&] { return ::waitpid(supervisor, &status, 0); });
        };
        lent_ ? lent_->sit_out(await_supervisor) : await_supervisor();
        kill_descendants();
        options_.sandbox->clean_up();
        if (!options_.waits_for_janitor)
            options_.sandbox->run_in_janitor();

        ::_exit(outcome::from_wait_status(status).shell_status());
    }

    void be_child(pid_t parent, int report) const {
        die_with_parent();
        if (::getppid() != parent)
            return;
        try {
            if (options_.sandbox != nullptr)
                send_descriptor(report, options_.sandbox->enter_in_child(report));
        } catch (const std::exception& problem) {
            return send_message(report, {.ended = outcome::refusal(problem)});
        }
        signals_.restore();
        send_message(
            report,
            {.ended = {outcome::ending::not_started,
                       try_exec(target_, options_.sandbox != nullptr ? options_.sandbox->exec_key() : 0)}});
    }

    void be_supervisor(int front) const {
        set_process_name("cruft-monitor");
        auto* const sandbox = options_.sandbox;
        if (options_.timeout || sandbox != nullptr)
            adopt_orphans();
        if (const auto refusal = sandbox != nullptr ? prepare_sandbox(front) : std::nullopt)
            return send_message(front, {.about = message::subject::ended, .ended = *refusal});
        const auto [own_signals, handlers_end] = make_channel();
        auto [report, childs_end] = make_channel();
        const auto deadline =
            options_.timeout ? std::optional(supervisor::clock::now() + *options_.timeout) : std::nullopt;
        const pid_t child =
            start_for_exec([&, self = ::getpid(), end = childs_end.get()] { be_child(self, end); });
        if (child < 0)
            throw_errno(failure::unavailable, "cannot start a process");
        childs_end.close();
        send_message(front, {message::subject::started});
        release_descriptors({front, own_signals.get(), handlers_end.get(), report.get()});
        if (sandbox != nullptr)
            occupy_closed_streams();
        signal_capture::deliver_to(handlers_end.get());

        supervisor watcher({caller_, front_, child}, front, own_signals.get());
        if (auto given = sandbox != nullptr ? receive_descriptor(report.get()) : descriptor())
            watcher.serve(sandbox->attach_in_supervisor(std::move(given)), [&] { sandbox->serve(); });
        auto ended = watcher.watch(deadline);
        if (const auto refusal = receive_message(report.get(), MSG_DONTWAIT))
            ended = refusal->ended;
        if (sandbox != nullptr)
            ended = sandbox->finish(ended, sandbox->ends_descendants() ? kill_descendants() : strings());
        if (options_.on_end)
            options_.on_end(ended);
        if (!options_.waits_for_janitor)
            ::close(STDERR_FILENO);
        watcher.report(ended);
    }

    const launch& target_;
    const supervision& options_;
    const pid_t caller_ = ::getppid();
    const pid_t front_ = ::getpid();
    const signal_capture signals_;
    std::optional<lent_memory> lent_;
};

} // namespace detail

/// Runs the program to its end, standing in for it meanwhile: it shares this process's group and terminal,
/// gets each signal once, and does not outlive this process.
inline outcome supervise(const launch& target, const supervision& options = {}) {
    return detail::supervised_run(target, options).run();
}

} // namespace cruft::process
