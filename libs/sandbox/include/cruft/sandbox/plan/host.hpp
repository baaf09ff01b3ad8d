#pragma once

#include <cruft/core/text/strings.hpp>

namespace cruft::sandbox {

enum class system { linux_kernel, macos, other };

/// Why a host lacks something, and what would give it.
struct missing_capability {
    std::string cause;
    std::string remedy;

    std::string text() const { return concat(cause, "; ", remedy); }

    static void fields(auto& self, auto field) {
        field("cause", self.cause);
        field("remedy", self.remedy);
    }
};

/// What a host can do.
struct host {
    system kind = system::other;
    int landlock_abi = 0;
    std::optional<missing_capability> no_landlock{};
    std::optional<missing_capability>
        no_supervision{}; ///< seccomp notification, and reading the memory of a child.
    std::optional<missing_capability> no_namespaces{};
};

/// The rights of Landlock. Debian 12's headers stop at ABI 2.
namespace landlock {

inline constexpr std::uint64_t execute = 1U << 0, write_file = 1U << 1, read_file = 1U << 2,
                               read_dir = 1U << 3;
inline constexpr std::uint64_t make_char = 1U << 6, make_socket = 1U << 9, make_block = 1U << 11;
inline constexpr std::uint64_t refer = 1U << 13, truncate = 1U << 14, ioctl_dev = 1U << 15;
inline constexpr std::uint64_t connect_tcp = 1U << 1;
inline constexpr std::uint64_t scope_abstract_sockets = 1U << 0, scope_signals = 1U << 1;

inline constexpr std::uint64_t reading = execute | read_file | read_dir;
inline constexpr std::uint64_t for_files = execute | write_file | read_file | truncate | ioctl_dev;

/// Laid out as the kernel's `landlock_ruleset_attr`.
struct rights {
    std::uint64_t files = 0;
    std::uint64_t network = 0;
    std::uint64_t scopes = 0;
};

/// The later rights, for Unix sockets and UDP, add nothing: the supervisor makes every connection.
constexpr rights rights_of(int abi) {
    return {(abi >= 1 ? refer - 1 : 0) | (abi >= 2 ? refer : 0) | (abi >= 3 ? truncate : 0) |
                (abi >= 5 ? ioctl_dev : 0),
            abi >= 4 ? connect_tcp : 0, abi >= 6 ? scope_abstract_sockets | scope_signals : 0};
}

} // namespace landlock

} // namespace cruft::sandbox
