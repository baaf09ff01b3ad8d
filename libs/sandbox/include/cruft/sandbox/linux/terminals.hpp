#pragma once

#include <cruft/sandbox/linux/named_file.hpp>

#include <map>

namespace cruft::sandbox::kernel {

/// Opens new pseudo-terminals for the program. A Landlock rule for /dev/pts would open the user's other
/// terminals too.
class terminal_broker {
public:
    /// False if the route is to neither end of such a terminal.
    bool open(const notification& call, const std::string& route, int flags) {
        const int own_flags = (flags & (O_ACCMODE | O_NONBLOCK)) | O_NOCTTY | O_CLOEXEC;
        if (route == "/dev/ptmx" || route == "/dev/pts/ptmx") {
            descriptor master(::open("/dev/ptmx", own_flags));
            if (unsigned number = 0; master && ::ioctl(master.get(), TIOCGPTN, &number) == 0)
                made_[concat("/dev/pts/", number)] = find_file(concat("/dev/pts/", number), false);
            call.finish_with(std::move(master), (flags & O_CLOEXEC) != 0);
            return true;
        }
        const auto found = made_.find(route);
        if (found == made_.end())
            return false;
        // By the handle, which leads nowhere once the terminal is closed and its number may be another's.
        call.finish_with(descriptor(::open(found->second.handle_path().c_str(), own_flags)),
                         (flags & O_CLOEXEC) != 0);
        return true;
    }

    bool has(const named_file& file) const {
        const auto found = made_.find(file.path.native());
        return found != made_.end() && found->second.status().st_nlink > 0;
    }

private:
    std::map<std::string, named_file> made_;
};

} // namespace cruft::sandbox::kernel
