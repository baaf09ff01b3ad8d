#include <cruft/runs/config.hpp>
#include <cruft/runs/dependencies.hpp>
#include <cruft/runs/output.hpp>
#include <cruft/runs/store.hpp>

namespace {

using namespace cruft;

bool has_input() {
    struct stat status {};
    return ::fstat(STDIN_FILENO, &status) == 0 && !S_ISCHR(status.st_mode);
}

document find_document(const arguments& args) {
    const auto* by_default = has_input() ? "-" : "latest";
    const auto name = args.operands().empty() ? by_default : args.operands().front();
    if (name == "-" || (name != "latest" && status_of(name) && !is_folder(name)))
        return read_named_json(name);
    const auto owner =
        runs::load_project(runs::root_for(fs::current_path()), args.value(runs::config_option));
    return read_json(runs::store(owner.store()).find(name) / "run.json");
}

int report(const invocation& call) {
    call.args.expect_operands(0, 1);
    runs::format_of(call.args);
    const auto found = find_document(call.args);
    const document_node root = found.object();
    if (root["error"] && !policy::is_report_of_risks(root["tool"].text()))
        throw error(failure::bad_input, root["tool"].text(),
                    " gave no run: ", root["error"]["message"].text());
    runs::print(call, policy::is_report_of_risks(root["tool"].text()) && !root["stages"]
                          ? runs::run_of_report(root)
                          : runs::read_run(root));
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    return tool("cruft-report",
                {{"",
                  "[RUN-ID | latest | FILE | -]",
                  "Show a stored run, or the JSON of a run, of cruft-trust or of cruft-inspect, in another "
                  "format.",
                  runs::with_output_options({}),
                  {"cruft-report latest --format sarif >run.sarif",
                   "cruft-trust --json | cruft-report --format markdown"},
                  report}},
                runs::exit_code_for)
        .main(argc, argv);
}
