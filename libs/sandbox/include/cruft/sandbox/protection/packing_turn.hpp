#pragma once

#include <cruft/sandbox/protection/meeting_folder.hpp>

namespace cruft::sandbox {

/// A forbidden change to a package.json stands until its run ends, and a manager that packed the project
/// meanwhile would obey it. So packing, and runs that write a manifest, shut each other out.
class packing_turn {
public:
    /// Is set for the scripts that the packing manager runs. Each is settled before the manager goes on.
    static constexpr const char* variable_name = "CRUFT_PACKING";

    enum class side { packs, writes_manifest };

    /// Nothing while the other side has its turn in that project. A process may hold only one.
    static std::optional<packing_turn> take(const fs::path& project, side own) {
        if (::access("/tmp", W_OK) != 0) // No runs can meet on such a machine.
            return packing_turn(descriptor());
        const auto file = make_meeting_folder() / "packing";
        packing_turn turn(descriptor(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)));
        const auto other = own == side::packs ? side::writes_manifest : side::packs;
        auto held = byte_of(project, own, F_RDLCK), wanted = byte_of(project, other, F_WRLCK);
        if (!turn.file_ || ::fcntl(turn.file_.get(), F_SETLK, &held) != 0 ||
            ::fcntl(turn.file_.get(), F_GETLK, &wanted) != 0)
            throw_errno(failure::cannot_write, "cannot lock ", file);
        return wanted.l_type == F_UNLCK ? std::optional(std::move(turn)) : std::nullopt;
    }

private:
    explicit packing_turn(descriptor file) : file_(std::move(file)) {}

    static struct flock byte_of(const fs::path& project, side which, short type) {
        struct flock range {};
        range.l_type = type;
        range.l_start = static_cast<off_t>((std::hash<std::string>()(project.native()) >> 3) * 2) +
                        (which == side::packs ? 1 : 0);
        range.l_len = 1;
        return range;
    }

    descriptor file_;
};

} // namespace cruft::sandbox
