#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/core/thread_pool.hpp>

namespace cruft::executor {

/// A thread for each connection or call. One that fails, as for lack of memory, leaves the others running.
class request_pool {
public:
    explicit request_pool(std::size_t most) : threads_(most) {}

    /// False if there are too many.
    bool try_start(const std::function<void()>& work) {
        return threads_.try_start([work] {
            try {
                work();
            } catch (const std::exception& problem) {
                console(STDERR_FILENO).line("cruft-serve: ", problem.what());
            }
        });
    }

private:
    thread_pool threads_;
};

} // namespace cruft::executor
