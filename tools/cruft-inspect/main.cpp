#include "inspection.hpp"
#include <cruft/managers/inspection_request.hpp>

namespace {

using namespace cruft;
using namespace cruft::inspect_tool;

constexpr cruft::option reason_option{"reason", "TEXT", "Why the release may do what it does"};
constexpr cruft::option global_option{"global", "", "For every project, global installs and npx"};

int inspect_changes(const invocation& call, const std::string& revision) {
    call.args.expect_operands(0, 0);
    if (call.args.has(from_option))
        throw error(failure::usage,
                    "--from does not go with --since, which compares with the versions of that commit");
    const auto project =
        packages::load_project(packages::find_root(fs::current_path()), call.args.has(decisions_option));
    const auto found =
        managers::detect(project.root, project.top().package_manager, call.args.value(lockfile_option));
    if (!is_file(project.root / "package.json"))
        throw error(failure::bad_input, "there is no package.json in ", project.root,
                    "; name a project with -C DIR");
    const auto tree = managers::load_graph(project, found);
    const auto root = settings_root(call.args);
    inspection run(call, found.used_manager->registries(root), root);
    return run.conclude(inspect::changed_subjects(tree, inspect::lockfile_at(project.root, revision),
                                                  run.registries(), run.known));
}

int inspect_named(const invocation& call) {
    if (const auto revision = call.args.value(since_option))
        return inspect_changes(call, *revision);
    const auto& words = call.args.operands();
    call.args.expect_operands(1, SIZE_MAX, "the package, as NAME[@VERSION] or a path; or --since REF");
    // The package that is being inspected has no say, even if it is the working directory.
    auto root = settings_root(call.args);
    if (std::ranges::any_of(words, [&](const std::string& word) {
            return names_path(word) && is_within(root, real_path(word).value_or("/nonexistent"));
        }))
        root.clear();
    inspection run(call, root.empty() ? managers::all().front()->registries("") : registries_in(root),
                   unless_empty(root));
    std::set<std::string> names;
    for (const auto& word : words)
        if (const auto [name, spec] = packages::split_name(word);
            !names_path(word) && run.known.find({std::string(name), std::string(spec)}) == nullptr)
            names.emplace(name);
    run.known.learn_packages(names, registry::document_form::full);
    std::vector<inspect::subject> subjects;
    for (const auto& word : words)
        run.choose_earlier(subjects.emplace_back(run.subject_named(word)));
    for (std::size_t index = 0; index < words.size() && !call.args.has(alone_option); ++index)
        for (auto& each : inspect::newly_brought(subjects[index], run.known))
            if (std::ranges::none_of(subjects, [&](const inspect::subject& other) {
                    return other.own.named == each.own.named;
                }))
                subjects.push_back(std::move(each));
    return run.conclude(std::move(subjects));
}

int inspect_young(const invocation& call) {
    const auto asked = read_as<managers::inspection_request>(read_named_json("-").object());
    inspection run(call, asked.registries(), unless_empty(fs::path(asked.project)));
    run.known.prefer(asked.locked_releases());
    return run.conclude(inspect::young_subjects(asked.young_releases(), managers::inspection_age, run.known));
}

int waive(const invocation& call) {
    call.args.expect_operands(1, 1, "the release, as NAME@VERSION");
    const auto& word = call.args.operands().front();
    const auto reason = call.args.value(reason_option).value_or("");
    if (trim(reason, " .\t\n").empty())
        throw error(failure::usage, "--reason must say why the release may do what it does");
    if (names_path(word) ? is_folder(word) : !packages::version::parse(packages::split_name(word).second))
        throw error(failure::usage, "a waiver is for one exact release; give NAME@VERSION, or a tarball");
    const auto root = settings_root(call.args);
    const auto project = call.args.has(global_option) ? std::nullopt : std::optional(root);
    if (project && !is_file(root / "package.json"))
        throw error(failure::usage, "there is no project here; give -C DIR, or --global");
    const auto own = inspection(call, registries_in(root), project).subject_named(word).own;
    if (own.archive.integrity.empty())
        throw error(failure::unavailable, "the registry gives no hash for ", own.named.label());
    inspect::save_waiver(project, own.named.label(), {valid_utf8(reason), own.archive.integrity});
    const auto file = inspect::waiver_file_of(project);
    if (call.wants_json())
        call.print_fields([&](auto field) {
            field("waived", nested{[&](auto inner) {
                      inner("release", own.named.label());
                      inner("reason", reason);
                      inner("file", file);
                  }});
        });
    else
        call.out.line("No finding in ", own.named.label(), " now stops anything. This is kept in ", file,
                      '.');
    return 0;
}

} // namespace

int main(int argc, char** argv) try {
    return tool("cruft-inspect",
                {{"",
                  "NAME[@VERSION]... | FOLDER | TARBALL | --since REF",
                  "Read a release, run it among decoys, and tell what is new in it.",
                  {from_option, since_option, alone_option, no_run_option, enforce_option,
                   allow_unchecked_option, offline_option, lockfile_option, decisions_option,
                   directory_option, json_option, verbose_option},
                  {"cruft-inspect left-pad@1.3.0", "cruft-inspect ./some-package.tgz --from none",
                   "cruft-inspect --since origin/main --enforce"},
                  inspect_named},
                 {"waive",
                  "NAME@VERSION",
                  "Keep what was found in one exact release from stopping anything.",
                  {reason_option, global_option, directory_option, json_option},
                  {"cruft-inspect waive some-sdk@1.2.3 --reason 'it reads the region from ~/.aws/config'"},
                  waive},
                 {"for-install",
                  "",
                  "What an install calls for its young releases.",
                  {offline_option, json_option},
                  {},
                  inspect_young,
                  operand_style::mixed,
                  false}})
        .main(argc, argv);
} catch (const process::cancelled&) {
    return process::pass_on({process::outcome::ending::signalled, SIGINT});
}
