#pragma once

#include <cruft/sandbox/linux/threads.hpp>
#include <cruft/sandbox/protection/manifest_watch.hpp>

#include <mutex>

namespace cruft::sandbox::kernel {

/// Whether no process can write the file through a descriptor or a mapping that it has. The kernel gives a
/// lease for reading only then.
inline bool has_no_writer(const fs::path& path) {
    const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    // A writer that came during the lease would otherwise end this process with SIGIO.
    return file && ::fcntl(file.get(), F_SETSIG, SIGURG) == 0 &&
           ::fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0;
}

/// Ends a run's turn at its manifests soon after they are finished and harmless, so that a dev server which
/// has written one does not hold up an install.
class turn_keeper {
public:
    explicit turn_keeper(manifest_watch& manifests) : manifests_(manifests) {}

    /// No manifest is looked at meanwhile.
    template <class Work>
    void carry_out(Work work) {
        const std::lock_guard lock(mutex_);
        work();
        if (manifests_.has_turn() && !is_looking_) {
            start_thread([this] { look_until_harmless(); });
            is_looking_ = true;
        }
    }

    void stop() {
        const std::lock_guard lock(mutex_);
        has_stopped_ = true;
    }

private:
    void look_until_harmless() {
        for (bool goes_on = true; goes_on;) {
            std::this_thread::sleep_for(std::chrono::milliseconds(200));
            const std::lock_guard lock(mutex_);
            goes_on = is_looking_ = !has_stopped_ && !manifests_.end_turn_if_harmless(has_no_writer);
        }
    }

    manifest_watch& manifests_;
    std::mutex mutex_;
    bool is_looking_ = false, has_stopped_ = false;
};

} // namespace cruft::sandbox::kernel
