#include "settings.hpp"

#include <cruft/executor/http/server.hpp>
#include <cruft/executor/mcp/server.hpp>

namespace {

using namespace cruft;
using namespace cruft::serve;

/// Wiped where it stands, since /proc shows a process's first environment for as long as it lives.
std::string take_token() {
    constexpr const char* name = "CREW_NODE_TOKEN";
    char* const value = std::getenv(name);
    std::string token(trim(value != nullptr ? value : ""));
    if (value != nullptr)
        std::fill_n(value, std::strlen(value), '\0');
    ::unsetenv(name);
    return token;
}

int run(const invocation& call) {
    secrets::redactor known;
    const auto token = take_token();
    const configuration given(call.args);
    const bool speaks_mcp = call.args.has(mcp_option);
    if (token.empty() && !speaks_mcp)
        throw error(failure::usage, "set CREW_NODE_TOKEN to the token that clients must send");
    const auto host = given.host();
    process::sibling("cruft-wrap");
    if (host.sandbox == executor::confinement::workspace)
        sandbox::require(sandbox::profile::workspace);
    ::signal(SIGPIPE, SIG_IGN);
    ::signal(SIGXFSZ, SIG_IGN);
    const auto& draining = process::cancellation::by_signal();
    executor::service tools(host, std::move(known));
    if (speaks_mcp) {
        executor::mcp_server(tools, product_version).serve(draining);
        return 0;
    }
    const executor::http_settings options{
        token, std::chrono::seconds(given.number<std::uint16_t>(client_timeout_option, 30))};
    executor::http_server server(given.text(host_option).value_or("127.0.0.1"),
                                 given.number<std::uint16_t>(port_option, 4321, 0));
    call.err.line(call.tool, ": listening on ", server.url(), " for ", host.workspace, ", sandbox ",
                  name_of(host.sandbox));
    server.serve(tools, options, draining);
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    return tool("cruft-serve",
                {{"",
                  "",
                  "Let a coding agent read, edit and run commands in repositories, sandboxed and on record. "
                  "Each option is also a variable, as in CREW_WORKSPACE_ROOT, and the token is only one: "
                  "CREW_NODE_TOKEN.",
                  {workspace_option, host_option, port_option, commands_option, hosts_option, timeout_option,
                   output_option, request_option, audit_option, audit_size_option, sandbox_option,
                   writes_option, publish_option, publish_to_option, concurrency_option,
                   client_timeout_option, mcp_option},
                  {"CREW_NODE_TOKEN=$(cat token) cruft-serve --workspace-root repos --allowed-commands "
                   "git,node,npm",
                   "cruft-serve --mcp --workspace-root . --allowed-commands git,node,npm"},
                  run}})
        .main(argc, argv);
}
