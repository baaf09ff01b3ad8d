#pragma once

#include <cruft/core/files/temporary.hpp>
#include <cruft/sandbox/linux/sockets.hpp>

// The TCP servers of this machine, and which of them belong to other runs in the same project.
namespace cruft::sandbox::kernel {

/// The inodes of the sockets that listen on a port.
inline strings listeners_on(std::uint16_t port) {
    const auto digits = [](int byte) {
        return hex_digits(static_cast<unsigned char>(byte), "0123456789ABCDEF");
    };
    const auto ending = concat(':', digits(port >> 8), digits(port));
    strings inodes;
    for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
        const descriptor file(::open(table, O_RDONLY | O_CLOEXEC));
        const auto text = file ? read_all(file.get(), table) : "";
        for (const auto line : split(text, '\n')) {
            auto columns = split(line, ' ');
            std::erase(columns, "");
            if (columns.size() > 9 && columns[1].ends_with(ending) && columns[3] == "0A")
                inodes.emplace_back(columns[9]);
        }
    }
    return inodes;
}

/// Where on `localhost` the port is taken. It is much quicker to ask than listeners_on.
inline std::vector<endpoint> loopbacks_in_use(std::uint16_t port) {
    std::vector<endpoint> taken;
    for (const auto& loopback : {ip_address::loopback_v4(), ip_address::loopback_v6()}) {
        const endpoint place{loopback, port};
        const int family = place.natural_family();
        const auto address = place.for_family(family);
        const descriptor probe(::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
        set_socket_option(probe.get(), SOL_SOCKET, SO_REUSEADDR, 1);
        if (::bind(probe.get(), address.get(), address.size) != 0 && errno == EADDRINUSE)
            taken.push_back(place);
    }
    return taken;
}

/// Each run keeps a locked file for each of its servers, named by the socket's inode, in a folder that no
/// sandbox writes.
class sibling_servers {
public:
    /// With an empty folder, the run has no siblings.
    explicit sibling_servers(fs::path folder) : folder_(std::move(folder)) {}

    void add_own(ino_t inode) try {
        constexpr std::size_t most = 64;
        if (folder_.empty() || own_.size() >= most)
            return;
        make_folders(folder_, 0700);
        clear_abandoned(open_for_listing(folder_).get(),
                        [](std::string_view name) { return is_digit(name.front()); });
        claim(
            own_.emplace_back(::open((folder_ / concat(inode)).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600))
                .get());
    } catch (const error&) {
        return; // Its siblings then need a grant.
    }

    /// Whether each of those listeners is one of theirs.
    bool are_all(const strings& inodes) const {
        return !folder_.empty() && !inodes.empty() &&
               std::ranges::all_of(inodes, [&](const std::string& inode) {
                   const descriptor file(::open((folder_ / inode).c_str(), O_RDONLY | O_CLOEXEC));
                   return file && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
               });
    }

private:
    fs::path folder_;
    std::vector<descriptor> own_;
};

} // namespace cruft::sandbox::kernel
