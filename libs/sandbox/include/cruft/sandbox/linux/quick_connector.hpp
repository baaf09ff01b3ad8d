#pragma once

#include <cruft/sandbox/linux/threads.hpp>
#include <cruft/sandbox/network/address.hpp>

#include <mutex>

namespace cruft::sandbox::kernel {

/// Connects non-blocking sockets on the supervisor's own thread. The program can make one a blocking socket
/// at any moment, and so hold up its own time limit. A watchdog then shuts that socket down.
class quick_connector {
public:
    /// Gives the errno, or 0.
    int connect(int socket, const socket_address& address) {
        watch(socket);
        const int number = ::connect(socket, address.get(), address.size) == 0 ? 0 : errno;
        watch(-1);
        return number;
    }

private:
    void watch(int socket) {
        const std::lock_guard lock(mutex_);
        socket_ = socket;
        ++changes_;
        if (!std::exchange(is_watching_, true))
            start_thread([this] { keep_watch(); });
    }

    void keep_watch() {
        for (std::unique_lock lock(mutex_); is_watching_;) {
            const auto seen = changes_;
            lock.unlock();
            std::this_thread::sleep_for(std::chrono::seconds(1));
            lock.lock();
            if (changes_ == seen && socket_ >= 0)
                ::shutdown(socket_, SHUT_RDWR);
            is_watching_ = changes_ != seen || socket_ >= 0;
        }
    }

    std::mutex mutex_;
    int socket_ = -1;
    std::uint64_t changes_ = 0;
    bool is_watching_ = false;
};

} // namespace cruft::sandbox::kernel
