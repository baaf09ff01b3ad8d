#pragma once

#include <cruft/core/files/descriptor.hpp>
#include <cruft/process/outcome.hpp>

#include <functional>

namespace cruft::process {

/// Thrown by `prepare` when the host lacks something that another plan could do without.
class missing_feature : public error {
public:
    missing_feature(std::string_view feature, int errno_value)
        : error(failure::no_sandbox, feature, ": ", describe_errno(errno_value)), number(errno_value) {}

    int number;
};

/// What a sandbox adds to a supervised run. If `prepare` or `enter_in_child` throws, the program is not
/// started.
class confinement {
public:
    confinement() = default;
    confinement(const confinement&) = delete;
    confinement& operator=(const confinement&) = delete;
    virtual ~confinement() = default;

    /// Whether the run can leave processes or files behind, and so needs a janitor.
    virtual bool needs_janitor() const = 0;

    /// Whether the processes that outlive the program are killed.
    virtual bool ends_descendants() const { return true; }

    /// Those that the janitor or the supervisor must keep open.
    virtual std::vector<int> held_descriptors() const = 0;

    /// In the janitor, while the program runs.
    virtual void run_in_janitor() = 0;

    /// In the front, while the janitor and the supervisor start on another core. Only if there is a janitor.
    virtual void prepare_in_front() {}

    /// In the supervisor, before there is a child. `await_front` returns once `prepare_in_front` is done.
    virtual void prepare(const std::function<void()>& await_front) = 0;

    /// In the child, just before the program. `report` must stay open until then. Gives a descriptor for
    /// `attach_in_supervisor`.
    virtual descriptor enter_in_child(int report) = 0;

    /// A secret number by which the filter knows the program's first exec, and lets it pass without asking
    /// the supervisor.
    virtual std::uint64_t exec_key() const = 0;

    /// In the supervisor. Gives the descriptor to watch for `serve`, or -1.
    virtual int attach_in_supervisor(descriptor from_child) = 0;

    virtual void serve() = 0;

    /// In the supervisor, when no process is left. `killed` names those that had outlived the program.
    virtual outcome finish(const outcome& ended, const strings& killed) = 0;

    /// In the janitor, last of all.
    virtual void clean_up() = 0;
};

} // namespace cruft::process
