#pragma once

#include <cruft/process/channel.hpp>

#ifdef CRUFT_LINUX
#include <sched.h>
#endif

#include <sys/mman.h>

#include <csignal>
#include <functional>
#include <memory>

namespace cruft::process::detail {

/// A child that runs on its parent's memory, which spares making a copy and later freeing it.
///
/// The two take turns: first the child, then the parent, and then the child again once the parent has given
/// way or ended. Out of its turn a process only waits, with its signals blocked, since even errno is shared.
class lent_memory {
public:
// AddressSanitizer takes a stack that it has not made for a broken one.
#if defined(CRUFT_LINUX) && !defined(CRUFT_SANITIZED)
    static constexpr bool is_available = true;
#else
    static constexpr bool is_available = false;
#endif

    /// Gives the child's pid when its first turn is over. `work` must end the child.
    pid_t start(std::function<void()> work) {
        work_ = std::move(work);
        auto [parents_end, childs_end] = make_channel();
        parents_end_ = std::move(parents_end);
        childs_end_ = childs_end.get();
        const pid_t child = clone_child();
        if (child < 0)
            throw_errno(failure::unavailable, "cannot start a process");
        childs_end.close();
        receive_message(parents_end_.get());
        return child;
    }

    /// Each must stay open in its process, and in no other.
    int parents_end() const {
        return parents_end_.get();
    }
    int childs_end() const {
        return childs_end_;
    }

    /// In the child, between its turns.
    void sit_out(auto wait) const {
        send_message(childs_end_, {});
        wait();
        receive_message(childs_end_);
    }

    /// In the parent, which must then wait for the child's end.
    void give_way() {
        signal_capture::block();
        parents_end_.close();
    }

private:
    static constexpr std::size_t stack_size = std::size_t{8} << 20;

    struct unmapper {
        void operator()(void* stack) const { ::munmap(stack, stack_size); }
    };

    pid_t clone_child() {
#ifdef CRUFT_LINUX
        const auto run = [](void* given) -> int {
            const auto& self = *static_cast<const lent_memory*>(given);
            ::close(self.parents_end());
            self.work_();
            ::_exit(EXIT_FAILURE);
        };
        void* const stack = ::mmap(nullptr, stack_size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_GROWSDOWN, -1, 0);
        if (stack == MAP_FAILED)
            return -1;
        stack_.reset(stack);
        return ::clone(run, static_cast<char*>(stack) + stack_size, CLONE_VM | SIGCHLD, this);
#else
        return errno = ENOSYS, -1;
#endif
    }

    std::function<void()> work_;
    descriptor parents_end_;
    int childs_end_ = -1;
    std::unique_ptr<void, unmapper> stack_;
};

} // namespace cruft::process::detail
