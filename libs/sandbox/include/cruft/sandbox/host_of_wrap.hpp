#pragma once

#include <cruft/core/json/read.hpp>
#include <cruft/core/json/record.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/process/locate.hpp>
#include <cruft/sandbox/probe.hpp>

namespace cruft::sandbox {

/// The host as cruft-wrap finds it. AppArmor gives user namespaces to one program and not to another, so a
/// probe in this process would tell nothing of the sandbox.
inline host host_of_wrap() {
    auto machine = this_host();
    const auto wrap = process::own_binary().parent_path() / "cruft-wrap";
    const auto answer =
        process::collect({wrap, {"cruft-wrap", "probe-host"}}, {.timeout = std::chrono::seconds(10)});
    if (answer.ended.succeeded())
        read_into(parse_json(answer.output.head, "cruft-wrap's probe").object()["no_namespaces"],
                  machine.no_namespaces);
    return machine;
}

} // namespace cruft::sandbox
