#pragma once

#include <cruft/git/repository.hpp>
#include <cruft/packages/spec.hpp>
#include <cruft/runs/output.hpp>
#include <cruft/scan/walk.hpp>
#include <cruft/verify/recording.hpp>

// What cruft-scan, cruft-test and cruft-review have in common, from their options to their exit status.
namespace cruft::verify {

inline constexpr option timeout_option{"timeout", "MS",
                                       "End each test command after this time (default 30000)"};
inline constexpr option provider_option{"provider", "NAME",
                                        "For review, ask a model: openai, openrouter, featherless or none"};
inline constexpr option no_store_option{"no-store", "", "Store no run"};
inline constexpr option plan_option{"dry-run", "", "Show the plan; run and store nothing"};

inline std::vector<option> with_run_options(std::vector<option> own) {
    own.insert(own.end(), {timeout_option, provider_option, plan_option, no_store_option});
    return runs::with_output_options(std::move(own));
}

inline runs::project project_for(const arguments& args, const fs::path& target) {
    runs::format_of(args);
    auto found = runs::load_project(runs::root_for(target), args.value(runs::config_option));
    auto& settings = found.settings;
    settings.test_timeout_ms = args.count(timeout_option).value_or(settings.test_timeout_ms);
    if (args.has(no_store_option))
        settings.storage = runs::storage_backend::memory;
    if (const auto name = args.value(provider_option))
        settings.analysis.use(*name);
    return found;
}

inline fs::path existing_path(const std::string& given) {
    const auto path = real_path(given);
    if (!path)
        throw_errno(failure::usage, given);
    return *path;
}

/// What is verified: `target`, in the tree at `base`, to which all paths are relative.
struct subject {
    fs::path base;
    fs::path target;
    runs::scan_settings scan_options{};

    strings changed{}; ///< What a ref changes. It is scanned even in an excluded folder, and must not be left
                       ///< out.

    std::optional<std::set<packages::release>>
        base_releases{}; ///< Those of a ref's merge base. Any other is new.

    scan::listing list(const process::cancellation& stop) const {
        auto found = scan::list_files(base, target, scan_options, &stop);
        const std::set listed(found.files.begin(), found.files.end());
        for (const auto& path : changed)
            if (!listed.contains(path) && is_file(base / path) && real_path(base / path) == base / path)
                found.files.push_back(path);
        return found;
    }
};

inline subject subject_at(const runs::project& owner, const fs::path& target) {
    const auto folder = is_folder(target) ? target : target.parent_path();
    subject found{is_within(target, owner.root) ? owner.root : folder, target, owner.settings.scan};
    found.scan_options.own_folder = owner.store().lexically_relative(found.base).native();
    return found;
}

/// A folder need not be a repository, nor git be installed.
inline void record_context(recording& work, const subject& what) {
    work.in_stage(stage_name::context, [&](runs::stage& stage) {
        auto& facts = work.run.repository;
        facts.root = what.base.native();
        stage.reason = "a plain folder";
        if (!status_of(what.base / ".git") || !git::find_program())
            return;
        const git::repository repository(what.base, &work.stop);
        facts.commit = repository.commit_of("HEAD");
        facts.branch = repository.branch();
        stage.reason = "a repository without a commit";
        if (!facts.commit)
            return;
        stage.reason =
            concat("commit ", facts.commit->substr(0, 12), facts.branch ? " on " + *facts.branch : "");
        work.add_evidence(stage, evidence_kind::commit, *facts.commit);
        try {
            facts.is_dirty = repository.is_dirty();
        } catch (const error& problem) {
            stage.reason += concat("; ", problem.what());
        }
    });
}

/// Runs the stages. Whatever ends them, short of bad input, the run is stored and printed as what it is.
inline int carry_out(const invocation& call, recording& work, const std::function<void()>& stages) {
    const bool is_plan = call.args.has(plan_option);
    if (!is_plan && work.settings().storage == runs::storage_backend::files)
        runs::store(work.project.store()).prepare();
    auto status = runs::run_status::cancelled;
    try {
        stages();
        status = is_plan ? runs::run_status::planned : status_of(work.run);
        work.skip(stage_name::synthesis, std::string(name_of(status)),
                  is_plan ? stage_status::planned : stage_status::completed);
    } catch (const process::cancelled&) {
        status = runs::run_status::cancelled;
    } catch (const error& problem) {
        const auto code = runs::exit_code_for(problem.kind());
        if (code == runs::exit_code_for(failure::usage) || is_plan)
            throw error(problem.kind(), work.redact(problem.what()));
        work.note("run.stopped", problem.what());
        call.err.line(call.tool, ": ", work.redact(problem.what()));
        status = runs::run_status::failed;
        if (code == exit_code_of(runs::run_status::blocked))
            status = work.run.has_findings() ? runs::run_status::completed_with_findings
                                             : runs::run_status::blocked;
    }
    const auto stored = work.finish(is_plan ? runs::run_status::planned : status);
    runs::print(call, work.run);
    if (stored && !call.args.has(runs::quiet_option) && runs::format_of(call.args) == runs::format::terminal)
        call.out.line("Stored in ", is_within(*stored, fs::current_path())
                                        ? stored->lexically_relative(fs::current_path())
                                        : *stored);
    return exit_code_of(status);
}

} // namespace cruft::verify
