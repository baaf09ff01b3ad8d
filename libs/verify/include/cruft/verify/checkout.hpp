#pragma once

#include <cruft/git/scratch.hpp>
#include <cruft/verify/baseline.hpp>
#include <cruft/verify/github.hpp>
#include <cruft/verify/stages/dependencies.hpp>
#include <cruft/verify/stages/scan.hpp>
#include <cruft/verify/suites/runners.hpp>

namespace cruft::verify {

/// A ref or pull request in a folder of its own, and what was known at its merge base.
class checkout {
public:
    /// `caller` is the repository that has the commit.
    checkout(recording& work, runs::stage& stage, const git::repository& caller, const std::string& commit)
        : work_(work), place_(&work.stop, &caller) {
        work.run.repository.commit = commit;
        work.run.repository.merge_base = caller.ask({"merge-base", "HEAD", commit});
        stage.reason = "commit " + commit.substr(0, 12);
        work.add_evidence(stage, evidence_kind::commit, commit);
    }

    checkout(recording& work, runs::stage& stage, const pull_request_name& name)
        : work_(work), place_(&work.stop) {
        const github server(work.stop);
        auto found = server.find(name);
        auto& facts = work.run.repository;
        facts = {name.url(),
                 found.head,
                 work.redact(found.branch),
                 fetch(name, found, server.credentials_for(found.clone_url)),
                 std::nullopt,
                 found.changed_files};
        renames_ = std::move(found.renames);
        stage.reason =
            concat("commit ", found.head.substr(0, 12), ", ", found.lists_all_files ? "" : "at least ",
                   counted(found.changed_files.size(), "changed file"),
                   facts.merge_base ? "" : "; it has no merge base, so all counts as new");
        work.add_evidence(stage, evidence_kind::pull_request, concat(name.url(), " at ", found.head));
    }

    /// A ref's .gitignore has no say.
    subject as_subject() const {
        subject what{place_.git().top(), place_.git().top(), work_.settings().scan};
        what.scan_options.honours_gitignore = false;
        what.changed = changed_;
        what.base_releases = base_releases_;
        return what;
    }

    /// Judges the merge base. Whatever cannot be judged there counts as new at the head.
    void learn_base() {
        const auto& facts = work_.run.repository;
        is_its_own_base_ = facts.merge_base == facts.commit;
        if (!facts.merge_base)
            base_releases_.emplace();
        if (!facts.merge_base || is_its_own_base_)
            return;
        changed_ = place_.git().list(
            {{"diff", "-z", "--name-only", "--no-renames", *facts.merge_base, facts.commit.value(), "--"}});
        std::ranges::sort(changed_);
        place_.check_out(*facts.merge_base);
        const auto what = as_subject();
        const auto files = what.list(work_.stop);
        base_has_tests = !suite_finder(what.base, what.target, files.files).find(work_.settings()).empty();
        const auto found = scan::scan_files(files, what.scan_options, false, &work_.stop);
        remember(found.findings, known_);
        remember(found.suppressed, suppressed_);
        std::set<packages::release> releases;
        for (const auto& folder : javascript_projects(what.base, what.target, files.files)) {
            try {
                // For a ref every finding counts, so its base only has to tell which releases are new.
                auto judged = judge_dependencies(work_, what, folder,
                                                 is_pull_request() ? strings() : strings{"--offline"});
                if (is_pull_request())
                    remember(judged.findings, known_);
                releases.merge(judged.releases);
            } catch (const error& problem) {
                work_.note("merge-base.unjudged", problem.what());
            }
        }
        base_releases_ = std::move(releases);
    }

    void check_out_head() const { place_.check_out(work_.run.repository.commit.value()); }

    /// The merge base, or the empty tree if there is none.
    std::string base_revision() const {
        const auto& base = work_.run.repository.merge_base;
        return base ? *base : std::string(trim(place_.git().run({{"mktree"}})));
    }

    /// Before any of the ref's code runs there. The merge base is then out of sight.
    void stand_alone() const { place_.stand_alone(work_.run.repository.commit.value()); }

    /// A comment that the change itself brings suppresses nothing, unless the finding was there before.
    void compare_with_base() const {
        auto& run = work_.run;
        std::erase_if(run.scan.value().suppressed, [&](const runs::finding& each) {
            const bool is_new = !is_its_own_base_ && !suppressed_.contains(each.fingerprint) &&
                                !known_.contains(each.fingerprint);
            if (is_new)
                run.findings.emplace_back(each).message +=
                    " Its cruft-ignore comment does not count, since the merge base has no such finding.";
            return is_new;
        });
        if (is_pull_request() && !is_its_own_base_)
            mark_existing(run.findings, known_);
        // The base is not installed, and so may not have told of these.
        std::set<std::string> unchanged;
        if (is_pull_request() && base_releases_)
            for (const auto& each : *base_releases_)
                unchanged.insert(each.label());
        for (const auto& each : run.findings)
            if (each.counts() && is_about_source(each))
                unchanged.erase(each.package);
        for (auto& each : run.findings)
            if (is_about_scripts(each) && unchanged.contains(each.package))
                each.state = runs::novelty::existing;
    }

    bool base_has_tests = false;

private:
    bool is_pull_request() const { return work_.run.request.kind == runs::target_kind::pull_request; }

    void remember(const std::vector<runs::finding>& findings, fingerprints& known) const {
        for (const auto& each : findings) {
            const auto renamed = renames_.find(each.path);
            known.insert(renamed == renames_.end()
                             ? each.fingerprint
                             : runs::fingerprint_of(renamed->second, each.content_hash));
        }
    }

    /// Gives the merge base. Most lie within a few commits, so the whole history is fetched only if that
    /// fails.
    std::optional<std::string> fetch(const pull_request_name& name, const pull_request& found,
                                     git::settings config) const {
        const auto& git = place_.git();
        config.insert(
            config.end(),
            {{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "60"}, {"transfer.fsckObjects", "false"}});
        const auto call_for = [&](const char* depth) {
            return git::call{.words = {"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", depth,
                                       "--", found.clone_url,
                                       concat("+refs/pull/", name.number, "/head:refs/review/head"),
                                       found.base},
                             .config = config,
                             .may_connect = true};
        };
        const auto merge_base = [&] { return git.ask({"merge-base", found.base, found.head}); };
        if (!git.attempt(call_for("--depth=50")).ended.succeeded() || !merge_base())
            git.run(call_for(is_file(git.top() / ".git/shallow") ? "--unshallow" : "--no-depth"));
        if (git.commit_of("refs/review/head") != found.head)
            throw error(failure::unavailable, "the pull request changed while it was fetched; try again");
        return merge_base();
    }

    recording& work_;
    git::scratch place_;
    strings changed_;
    std::map<std::string, std::string> renames_;
    fingerprints known_, suppressed_;
    std::optional<std::set<packages::release>> base_releases_;
    bool is_its_own_base_ = false;
};

} // namespace cruft::verify
