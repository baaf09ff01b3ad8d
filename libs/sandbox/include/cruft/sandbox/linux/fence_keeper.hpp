#pragma once

#include <cruft/core/thread_pool.hpp>
#include <cruft/process/confinement.hpp>
#include <cruft/process/platform.hpp>
#include <cruft/sandbox/clones.hpp>
#include <cruft/sandbox/fence.hpp>
#include <cruft/sandbox/linux/abilities.hpp>
#include <cruft/sandbox/linux/filter.hpp>
#include <cruft/sandbox/linux/named_file.hpp>
#include <cruft/sandbox/linux/threads.hpp>
#include <cruft/sandbox/linux/wakeup_choice.hpp>

#include <poll.h>

#include <mutex>

namespace cruft::sandbox::kernel {

/// Holds a package manager to a fence. It looks at each change and then lets the kernel make it, which is
/// sound only because the manager does not try to change a path in between.
class fence_keeper final : public process::confinement {
public:
    explicit fence_keeper(fence rules) : rules_(std::move(rules)) {}

    /// In the supervisor.
    strings refused() const {
        const std::scoped_lock held(refused_lock_);
        return refused_;
    }

    bool needs_janitor() const override { return false; }
    /// git leaves helpers running that keep a login or a connection for its next call.
    bool ends_descendants() const override { return false; }
    std::vector<int> held_descriptors() const override { return {}; }
    void run_in_janitor() override {}
    void prepare(const std::function<void()>& /*await_front*/) override {}
    std::uint64_t exec_key() const override { return 0; }
    process::outcome finish(const process::outcome& ended, const strings&) override { return ended; }
    void clean_up() override {}

    descriptor enter_in_child(int) override {
        auto listener =
            ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 ? load_filter(fence_filter) : descriptor();
        if (!listener)
            throw error(failure::no_sandbox,
                        "the package manager cannot be watched: ", why_no_supervision(errno).text());
        return listener;
    }

    /// A manager may link files on every core.
    int attach_in_supervisor(descriptor from_child) override {
        listener_ = std::move(from_child);
        for (std::size_t core = 0; core <= spare_cores(); ++core)
            start_thread([this, core] { answer_calls(core > 0); });
        return -1;
    }

    void serve() override {}

private:
    static constexpr int made_instead = -1;

    void answer_calls(bool is_spare) {
        for (pollfd listener{listener_.get(), POLLIN, 0}; (listener.revents & (POLLHUP | POLLNVAL)) == 0;) {
            if (is_spare)
                wakeups_.wait_until_needed();
            if (const auto call = notification::receive(listener_.get())) {
                wakeups_.note(*call, listener_.get());
                answer(*call);
            } else {
                ::poll(&listener, 1, -1);
            }
        }
    }

    void answer(const notification& call) {
        int objection = EACCES;
        try {
            objection = objection_to(call, *std::ranges::find(file_calls, call.number(), &file_call::number));
        } catch (const std::exception&) {
            objection = EACCES;
        }
        if (objection == made_instead)
            call.succeed();
        else
            objection == 0 ? call.proceed() : call.fail(objection);
    }

    /// An errno, 0, or `made_instead`.
    int objection_to(const notification& call, const file_call& form) {
        const bool is_link_call = form.action == file_action::link;
        // Managers copy a file that they cannot link.
        if (is_link_call && !may_link_to_source(call, form))
            return EXDEV;
        const int objection = objection_to(call, form, is_link_call ? form.second : form.file, !is_link_call);
        return objection == 0 && form.action == file_action::rename
                   ? objection_to(call, form, form.second, false)
                   : objection;
    }

    int objection_to(const notification& call, const file_call& form, const file_operand& operand,
                     bool is_first) {
        using enum file_action;
        const int at_flags = form.at_flags >= 0 ? call.int_argument(form.at_flags) : 0;
        const int open_flags = form.action == open ? call.int_argument(form.value) : O_CREAT;
        const bool follows = form.action >= set_mode ? form.follows && (at_flags & AT_SYMLINK_NOFOLLOW) == 0
                                                     : (form.action == open || form.action == create_file) &&
                                                           (open_flags & (O_NOFOLLOW | O_EXCL)) == 0;
        const auto path = place_of(call, operand, follows);
        if (path.empty() && errno == EFAULT)
            return is_manager(call.thread()) ? EACCES : 0;
        // Another of its threads might put a link there before the kernel looks.
        if (path.empty())
            return errno == ENOENT ? ENOENT : 0;
        // Honest repositories have such links too, and a failure would end their checkout.
        if (form.action == make_symlink && leads_out_of_clone(path, call, form))
            return ::symlink(".cruft-cut-this-link", path.c_str()) == 0 ? made_instead : errno;
        if (form.action == rename && !is_first && is_file_index(path))
            if (const auto stray = stray_file_in(place_of(call, form.file, false)))
                return refuse(*stray);
        auto kind = fenced_change::content;
        if (form.action == set_mode || form.action == set_owner)
            kind = fenced_change::mode;
        else if (form.action == make_folder || form.action == remove_folder ||
                 (form.action == remove && (at_flags & AT_REMOVEDIR) != 0))
            kind = fenced_change::folder;
        if (!path.is_absolute() || rules_.permits(path, kind) || !is_manager(call.thread()))
            return 0;

        // A call that would have changed nothing gets the kernel's answer.
        const bool exists = link_status_of(path).has_value();
        const bool must_be_new =
            includes(std::array{make_folder, make_node, make_symlink, link}, form.action);
        const bool may_be_new =
            must_be_new || !is_first ||
            ((form.action == open || form.action == create_file) && (open_flags & O_CREAT) != 0);
        if (exists ? must_be_new : !may_be_new)
            return exists ? EEXIST : ENOENT;
        return is_routine(path) ? EACCES : refuse(path.native());
    }

    int refuse(const std::string& path) {
        constexpr std::size_t most_named = 20;
        const std::scoped_lock held(refused_lock_);
        if (refused_.size() < most_named)
            add_once(refused_, path);
        return EACCES;
    }

    bool leads_out_of_clone(const fs::path& link, const notification& call, const file_call& form) const {
        const auto clone = clone_around(link, rules_.projects);
        return clone && rules_.permits(link, fenced_change::content) &&
               !stays_in_clone(link, call.read_path(call.argument(form.value)).value_or("/"), *clone);
    }

    bool may_link_to_source(const notification& call, const file_call& form) const {
        const bool follows =
            form.at_flags >= 0 && (call.int_argument(form.at_flags) & AT_SYMLINK_FOLLOW) != 0;
        const auto source = place_of(call, form.file, follows);
        return !source.is_absolute() || rules_.permits_link_to(source) || !is_manager(call.thread());
    }

    /// Empty, with errno set, if its folder cannot be reached or the caller's memory cannot be read. Not
    /// absolute for a pipe and the like.
    static fs::path place_of(const notification& call, const file_operand& operand, bool follows) {
        if (auto plain = plain_path_of(call, operand); plain && !(follows && is_link(*plain)))
            return std::move(*plain);
        const auto route = route_of(call, operand);
        if (!route)
            return errno = EFAULT, fs::path();
        if (!follows)
            if (auto entry = find_entry(*route); !entry.name.empty())
                return errno = entry.is_folder_missing ? ENOENT : 0, std::move(entry.path);
        auto file = find_place(*route, follows);
        return errno = file.failure, std::move(file.path);
    }

    static bool is_routine(const fs::path& path) {
        return path.parent_path() == real_home() &&
               manager_traits::has<&manager_traits::traits::needless_writes>(path.filename().native());
    }

    /// No package chooses the paths of the other programs that it starts: git and what git starts, a helper
    /// that fetches a token, or the shim of a version manager.
    static bool is_manager(pid_t thread) {
        const auto program_of = [](pid_t pid) {
            return find_file(concat("/proc/", pid, "/exe"), true).path.filename().native();
        };
        for (pid_t pid = thread; pid > 1 && pid != ::getpid(); pid = process::parent_of(pid).value_or(0))
            if (program_of(pid) == "git")
                return false;
        const auto name = program_of(thread);
        return name.empty() || name.starts_with("node") ||
               manager_traits::has<&manager_traits::traits::commands>(before_any(name, ".- "));
    }

    fence rules_;
    descriptor listener_;
    wakeup_choice wakeups_;
    mutable std::mutex refused_lock_;
    strings refused_;
};

} // namespace cruft::sandbox::kernel
