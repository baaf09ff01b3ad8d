#pragma once

#include <cruft/core/files/descriptor.hpp>
#include <cruft/process/outcome.hpp>

namespace cruft::process {

/// Thrown by `prepare` when the host lacks something that another plan could do without.
class missing_feature : public error {
public:
    missing_feature(std::string_view feature, int errno_value)
        : error(failure::no_sandbox, feature, ": ", describe_errno(errno_value)), number(errno_value) {}

    int number;
};

/// What a sandbox adds to a supervised run. If `prepare` or `enter` throws, the program is not started.
class confinement {
public:
    confinement() = default;
    confinement(const confinement&) = delete;
    confinement& operator=(const confinement&) = delete;
    virtual ~confinement() = default;

    /// Whether the run can leave processes or files behind, and so needs a janitor.
    virtual bool leaves_traces() const = 0;

    /// One that the janitor and the monitor must keep open, or -1.
    virtual int held_descriptor() const = 0;

    /// In the janitor, while the program runs.
    virtual void stand_by() = 0;

    /// In the monitor, before there is a child.
    virtual void prepare() = 0;

    /// In the child, just before the program. `report` must stay open until then. Gives a descriptor for
    /// `attach`.
    virtual descriptor enter(int report) = 0;

    /// What lets the program's own exec pass, though the monitor cannot answer yet.
    virtual std::uint64_t exec_key() const = 0;

    /// In the monitor. Gives the descriptor to watch for `serve`.
    virtual int attach(descriptor from_child) = 0;

    virtual void serve() = 0;

    /// In the monitor, when no process is left. `killed` names those that had outlived the program.
    virtual outcome finish(const outcome& ended, const strings& killed) = 0;

    /// In the janitor, last of all.
    virtual void clean_up() = 0;
};

} // namespace cruft::process
