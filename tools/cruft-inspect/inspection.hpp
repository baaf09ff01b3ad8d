#pragma once

#include <cruft/core/cli/tool.hpp>
#include <cruft/inspect/lockfile_changes.hpp>
#include <cruft/inspect/printer.hpp>

// One run of cruft-inspect: whose settings count, what is to be inspected, and how the result is told.
namespace cruft::inspect_tool {

inline constexpr option from_option{"from", "VERSION",
                                    "Compare with this version, folder or tarball, or with `none`"};
inline constexpr option since_option{"since", "REF",
                                     "Inspect all that the lockfile adds or changes since that commit"};
inline constexpr option alone_option{"alone", "", "Leave out the dependencies that the release newly brings"};
inline constexpr option no_run_option{"no-run", "", "Only read"};
inline constexpr option enforce_option{"enforce", "", "Exit 77 on suspicious behaviour, 69 if unchecked"};
inline constexpr option allow_unchecked_option{"allow-unchecked", "",
                                               "With --enforce, pass what could not be read or run"};
inline constexpr option offline_option{"offline", "", "Ask no server"};
inline constexpr option lockfile_option{"lockfile", "NAME", "Which of the project's lockfiles to read"};
inline constexpr option decisions_option{"decisions-from", "DIR",
                                         "For a stranger's project: take settings and waivers from DIR"};

inline bool names_path(std::string_view word) {
    return word.starts_with('.') || word.starts_with('/') ||
           (!word.starts_with('@') && contains(word, "/")) ||
           packages::source_of(word) == packages::source::tarball;
}

/// The project around the working directory, or the one whose decisions count for it.
inline fs::path settings_root(const arguments& args) {
    const auto given = args.value(decisions_option);
    return given ? normal_path(*given) : packages::find_root(fs::current_path());
}

inline packages::registry_settings registries_in(const fs::path& root) {
    const auto manifest = packages::load_manifest(root).value_or(packages::manifest());
    return managers::detect(root, manifest.package_manager).used_manager->registries(root);
}

class inspection {
public:
    /// The waivers of `project` count, and the user's own.
    inspection(const invocation& call, packages::registry_settings registries,
               const std::optional<fs::path>& project)
        : call_(call), project_(project), source_(std::move(registries), call.args.has(offline_option)) {
        if (project)
            waived_.add_from(inspect::waiver_file_of(project));
        waived_.add_from(inspect::waiver_file_of(std::nullopt));
    }

    /// `word` is NAME, NAME@VERSION, or a path.
    inspect::subject subject_named(const std::string& word) {
        if (names_path(word))
            return {inspect::local_specimen(word)};
        const auto [name, spec] = packages::split_name(word);
        if (spec.empty() && is_file(fs::path(word) / "package.json"))
            throw error(failure::usage, '"', word, "\" is a folder here too; give ./", word, " or ", word,
                        "@latest");
        if (!packages::is_package_name(name))
            throw error(failure::usage, '"', word,
                        "\" is no package's name; give NAME@VERSION, or a path that starts with ./");
        return inspect::published_subject(release_for(std::string(name), spec), std::nullopt, known);
    }

    void choose_earlier(inspect::subject& each) {
        const auto& named = each.own.named;
        const auto given = call_.args.value(from_option);
        if (given == "none" || (!given && (each.own.is_private || !packages::is_package_name(named.name))))
            return;
        if (given) {
            each.earlier = names_path(*given)
                               ? inspect::local_specimen(*given)
                               : inspect::published_specimen(release_for(named.name, *given), known);
            return;
        }
        known.learn_packages({named.name}, registry::document_form::full);
        if (const auto* package = known.package(named.name); package == nullptr)
            each.earlier_problem = known.problem_with(named);
        else if (const auto version = package->version_before(named.version))
            each.earlier = inspect::published_specimen({named.name, *version}, known);
    }

    const packages::registry_settings& registries() const { return source_.settings(); }

    int conclude(std::vector<inspect::subject> subjects) {
        const auto result = examine(subjects);
        call_.err.progress();
        const bool is_enforced = call_.args.has(enforce_option);
        if (call_.wants_json())
            print_json(result, is_enforced);
        else
            inspect::report_printer(call_.out, result, call_.args.has(verbose_option)).print();
        if (is_enforced && result.has_suspicious())
            return exit_code_of(failure::blocked);
        if (!is_enforced || result.blocking_gap() == nullptr || call_.args.has(allow_unchecked_option))
            return 0;
        call_.err.line(call_.tool, ": the check ", name_of(result.blocking_gap()->name),
                       " is incomplete. To go on unchecked, give --allow-unchecked");
        return exit_code_of(failure::unavailable);
    }

private:
    packages::release release_for(const std::string& name, std::string_view spec) {
        packages::release exact{name, std::string(spec)};
        if (const auto* kept = known.find(exact); kept != nullptr && kept->is_full)
            return exact;
        known.learn_packages({name}, registry::document_form::full);
        const auto* package = known.package(name);
        if (package == nullptr)
            throw error(failure::unavailable, known.problem_with(exact));
        const auto version = package->version_for(spec);
        if (!version)
            throw error(failure::bad_input, "the registry has no ",
                        package->releases.empty() ? name : exact.label(),
                        status_of(name) ? concat("; for the folder, give ./", name) : "");
        return {name, *version};
    }

    inspect::report examine(std::vector<inspect::subject>& subjects) {

        inspect::archive_cache archives(source_, stop_);
        inspect::examiner work(known, archives, stop_,
                               [&](std::string_view text) { call_.err.progress(text); });
        return inspect::inspect_subjects(subjects, work, waived_, !call_.args.has(no_run_option));
    }

    void print_json(const inspect::report& result, bool is_enforced) const {
        json::array risks;
        for (const auto& each : result.risks)
            risks.emplace_back(to_json(each)).as_object()["action"] =
                is_enforced && policy::blocks(policy::profile::ci, each) ? "block" : "proceed";
        auto document = json_document(call_.tool, nested{[&](auto field) {
                                          field("project", nested{[&](auto inner) {
                                                    inner("root", project_.value_or(fs::current_path()));
                                                }});
                                          field("rules_version", inspect::rules_version);
                                          field("enforce", is_enforced);
                                          field("verdict", result.verdict(is_enforced));
                                          field("checks", result.checks);
                                          field("releases", result.releases);
                                      }});
        document["risks"] = std::move(risks);
        call_.print(std::move(document));
    }

    const invocation& call_;
    progress_line waiting_{call_.err, "Asking the registry..."};
    const process::cancellation& stop_ = process::cancellation::by_signal();
    std::optional<fs::path> project_;
    registry::client source_;
    inspect::waivers waived_;

public:
    inspect::catalogue known{source_, stop_};
};

} // namespace cruft::inspect_tool
