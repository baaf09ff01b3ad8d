#include <cruft/core/cli/tool.hpp>
#include <cruft/process/launch.hpp>
#include <cruft/process/locate.hpp>

namespace {

using namespace cruft;

constexpr auto verbs = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"trust", "Judge a project's dependencies, or an install before it runs"},
    {"inspect", "Tell what a release does, and what is new in it"},
    {"wrap", "Run node or a package manager unchanged and on record; install shims for them"},
    {"unwrap", "Remove the shims"},
    {"doctor", "Show what is set up here, and what to do next"},
    {"policy", "Show a profile's controls, or gate on a report"},
    {"run", "Run a file or script on Node, or on another runtime once that is proven"},
    {"review", "Verify a folder, ref or pull request, and store the evidence"},
    {"scan", "Look for secrets and dangerous calls in source files"},
    {"test", "Run a project's tests in the sandbox"},
    {"report", "Show a stored run as text, JSON, Markdown or SARIF"},
    {"audit", "Show a run's events, or what ran through the shims"},
    {"init", "Write a project's settings for review, scan and test"},
    {"serve", "Execute a coding agent's tools, sandboxed and on record"},
});

int list_verbs(const console& out) {
    out.line("Usage: cruft [-C DIR] COMMAND [ARGS...]");
    out.line();
    out.line("Run JavaScript that you did not write. \"cruft COMMAND\" is the same as \"cruft-COMMAND\".");
    out.line();
    out.line(styled{tone::strong, "Commands, each with its own --help:"});
    for (const auto& [verb, summary] : verbs)
        out.line("  ", padded(verb, 8), summary);
    out.line();
    out.line(styled{tone::strong, "Examples:"});
    out.line("  cruft trust -C my-app");
    out.line("  cruft wrap -- npm test");
    return 0;
}

int dispatch(const invocation& call) {
    auto argv = call.args.operands();
    if (argv.size() == 2 && argv[0] == "help")
        argv = {argv[1], "--help"};
    if (argv.empty() || argv[0] == "help")
        return list_verbs(call.out);
    std::vector<std::string_view> known;
    for (const auto& verb : verbs)
        known.push_back(verb.first);
    const auto name = "cruft-" + argv[0];
    if (!includes(known, argv[0]) &&
        (contains(name, "/") || !process::is_executable(process::own_binary().parent_path() / name)))
        throw error(failure::usage, "unknown command \"", argv[0], '"', suggestion(argv[0], known));
    argv[0] = name;
    if (call.args.has(no_colour_option))
        argv.insert(argv.begin() + 1, "--no-color");
    process::exec({process::sibling(name), argv});
}

} // namespace

int main(int argc, char** argv) {
    if (argc == 2 && is_one_of(argv[1], {"--help", "-h"}))
        return list_verbs(console(STDOUT_FILENO));
    std::vector<command> commands{{"",
                                   "COMMAND [ARGS...]",
                                   "Run JavaScript that you did not write, with the tool cruft-COMMAND.",
                                   {directory_option},
                                   {"cruft trust install --confine -- npm install", "cruft help review"},
                                   dispatch,
                                   operand_style::command_line}};
    // Only for the man page and the completions: the words after a verb are for its own tool to read.
    if (argc == 2 && std::string_view(argv[1]) == "--describe")
        for (const auto& [verb, summary] : verbs)
            commands.push_back({verb, "", summary});
    return tool("cruft", std::move(commands)).main(argc, argv);
}
