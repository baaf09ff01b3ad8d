#pragma once

#include <cruft/core/files/descriptor.hpp>

#include <fcntl.h>
#include <sys/uio.h>

namespace cruft::sandbox::kernel {

inline bool read_memory_quickly(pid_t thread, std::uint64_t address, void* buffer, std::size_t size) {
    const iovec local{buffer, size},
        remote{reinterpret_cast<void*>(address), size}; // NOLINT(performance-no-int-to-ptr)
    errno = 0;
    return ::process_vm_readv(thread, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
}

/// The profile of Docker 20.10 refuses process_vm_readv. The way through /proc is slower, and needs the same
/// rights.
inline bool read_memory(pid_t thread, std::uint64_t address, void* buffer, std::size_t size) {
    if (read_memory_quickly(thread, address, buffer, size))
        return true;
    if (errno != EPERM && errno != ENOSYS)
        return false;
    const descriptor memory(::open(concat("/proc/", thread, "/mem").c_str(), O_RDONLY | O_CLOEXEC));
    return memory &&
           ::pread(memory.get(), buffer, size, static_cast<off_t>(address)) == static_cast<ssize_t>(size);
}

} // namespace cruft::sandbox::kernel
