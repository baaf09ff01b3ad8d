#pragma once

#include <cruft/sandbox/report/describe.hpp>
#include <cruft/trust/report/conclusion.hpp>
#include <cruft/trust/report/public_report.hpp>

// A report, for a person. The conclusion comes first.
namespace cruft::trust {

/// Longer lists are cut, unless they block or `everything` is set.
class report_printer {
public:
    report_printer(const console& out, const public_report& result, bool everything)
        : out_(out), result_(*result), most_(everything ? SIZE_MAX : 15),
          is_global_(result->advice.has_no_project()) {}

    void print() const {
        print_conclusion();
        // A global removal is not resolved beforehand.
        if (result_.install && !(is_global_ && result_.install->changes.empty()))
            print_changes(result_.install->changes);
        for (const auto kind : values_of<risk_kind>())
            print_risks(kind, [](const risk&) { return true; });
        print_checks();
        print_approval();
    }

    /// At most one line, for an install that goes ahead and that the user did not ask to have judged.
    void print_briefly() const {
        if (const auto conclusion = conclusion_of(result_, risk_kind::tarball_dependency);
            !conclusion.empty())
            out_.line("cruft: ", conclusion);
    }

    /// What there is to add once the manager has run.
    void print_install_outcome() const {
        const bool blocked = result_.install.value().blocked_late;
        print_risks(risk_kind::credential_access, [](const risk&) { return true; });
        for (const auto kind :
             {risk_kind::known_malicious_advisory, risk_kind::lockfile_mismatch, risk_kind::command_takeover})
            print_risks(kind, [&](const risk& found) { return result_.blocks(found); });
        if (result_.enforced.confines ||
            std::ranges::any_of(result_.scripts,
                                [](const reported_script& script) { return script.sandboxed.has_value(); }))
            print_confined_scripts();
        if (blocked)
            for (const auto kind : {risk_kind::lifecycle_script, risk_kind::native_addon})
                print_risks(
                    kind, [&](const risk& found) { return result_.blocks(found) || found.is_outside_tree; });
        for (const auto& done : result_.checks)
            if (done.name == policy::check_name::installed_tree && leaves_gap(done.status))
                print_check(done);
        if (blocked) {
            out_.line();
            print_conclusion();
            print_approval();
        }
    }

private:
    void heading(const std::string& text, tone style = tone::strong) const {
        out_.line();
        out_.line(styled{style, text});
    }

    bool is_changed(const risk& found) const {
        return std::ranges::count(result_.install.value().changes, split_name(found.subject).first,
                                  &change::name) != 0;
    }

    void print_confined_scripts() const {
        if (result_.scripts.empty() && result_.install.value().manager_status == 0 &&
            std::ranges::any_of(result_.risks, [&](const risk& found) {
                return found.kind == risk_kind::lifecycle_script && is_changed(found);
            }))
            out_.line(result_.advice.manager, " ran no install script.");
        if (result_.scripts.empty())
            return;
        heading(concat("Confined scripts (", result_.scripts.size(), ')'));

        for (const auto& script : result_.scripts) {
            const auto status = script.exit_code ? concat("exit ", *script.exit_code, ", ",
                                                          script.duration_ms.value_or(0), " ms")
                                                 : std::string(name_of(script.outcome));
            out_.line("  ", styled{tone::strong, script.subject}, "  ",
                      describe_commands({{script.event, script.command}}), "  ",
                      styled{script.exit_code == 0 ? tone::faint : tone::bad, concat('(', status, ')')});
            if (!script.sandboxed)
                continue;
            sandbox::print_observations(out_, *script.sandboxed, "    ", false);
            if (!script.sandboxed->emptied.empty() && !script.approval_word.empty())
                out_.line("    If the script needs it: cruft-trust approve ",
                          shell_word(script.approval_word), " --allow-read ",
                          shell_word(fs::path(script.sandboxed->emptied.front())
                                         .lexically_relative(result_.root)
                                         .native()));
            if (!script.next_action.empty())
                out_.line("    If it needs that: ", styled{tone::strong, script.next_action});
        }
        if (const auto& first = result_.scripts.front().sandboxed; first && !first->withheld.empty())
            out_.line(styled{tone::faint,
                             "  Credentials that were withheld from them: " + join_some(first->withheld, 8)});
    }

    void print_rest(std::size_t shown, std::size_t all) const {
        if (shown < all)
            out_.line(styled{tone::faint, concat("  and ", all - shown, " more; --verbose lists them")});
    }

    void print_changes(const std::vector<change>& changes) const {
        const auto count = [&](change_kind kind) { return std::ranges::count(changes, kind, &change::kind); };
        heading(changes.empty()
                    ? "This command changes no locked version"
                    : concat("In the lockfile, this command adds ", count(change_kind::add), ", changes ",
                             count(change_kind::change), " and removes ", count(change_kind::remove)));
        // A long list would stand between what blocks and its remedy.
        const auto most = result_.is_blocked() && !shows_everything() ? std::size_t{3} : most_;
        for (const auto& step : first_of(changes, most)) {
            const auto from = join(step.from, ", "), to = join(step.to, ", ");
            constexpr auto signs = name_list("  + ", "  ~ ", "  - ");
            out_.line(signs.at(static_cast<std::size_t>(step.kind())), step.name, ' ', from,
                      step.kind() == change_kind::change ? " -> " : "", to);
        }
        print_rest(most, changes.size());
    }

    static std::string_view title_of(risk_kind kind) {
        constexpr auto titles =
            name_list("Reached for credentials", "Known malware", "Suspicious behaviour",
                      "Lockfile mismatches", "Commands taken over", "Install scripts", "Native addons",
                      "Known vulnerabilities", "Young releases", "Unusual releases", "Git dependencies",
                      "Tarball dependencies", "Unpinned specs");
        return titles.at(static_cast<std::size_t>(kind));
    }

    template <class Predicate>
    void print_risks(risk_kind kind, Predicate is_wanted) const {
        std::vector<risk> risks;
        std::ranges::copy_if(result_.risks, std::back_inserter(risks), [&](const risk& found) {
            return found.kind == kind && is_wanted(found) &&
                   (shows_everything() || !is_platform_package(found, result_.risks));
        });
        if (risks.empty())
            return;
        const auto blocking = static_cast<std::size_t>(
            std::stable_partition(risks.begin(), risks.end(),
                                  [&](const risk& found) { return result_.would_block(found); }) -
            risks.begin());
        heading(concat(title_of(kind), " (", risks.size(), ')'), blocking != 0 ? tone::bad : tone::strong);
        const auto shown = std::min(std::max(most_, blocking), risks.size());
        for (const auto& found : std::span(risks).first(shown))
            print_risk(found);
        print_rest(shown, risks.size());
    }

    void print_risk(const risk& found) const {
        const auto& waived = found.waived;
        const auto grade = found.id ? concat("  ", name_of(found.severity), "  ", *found.id) : "";
        out_.line("  ", styled{tone::strong, found.subject},
                  styled{found.severity >= severity::high ? tone::bad : tone::warning, grade},
                  styled{tone::good, waived ? concat("  [", name_of(*waived), ']') : ""}, "  ", found.reason,
                  with_platform_packages(found, result_.risks));
        if (waived && found.approval && found.kind == risk_kind::lifecycle_script)
            out_.line("    it is approved, but not in the form that this ", result_.advice.manager, " reads");
        if (waived)
            return;
        if (found.via.size() > 1)
            out_.line(styled{tone::faint, "    via " + join(found.via, " > ")});
        if (!found.approval && found.kind != risk_kind::native_addon && found.needs_action)
            out_.line("    ", found.next_action,
                      found.kind == risk_kind::lockfile_mismatch
                          ? concat(" (", found.where.path, ':', found.where.line, ')')
                          : "");
    }

    void print_check(const check_summary& done) const {
        out_.line(styled{leaves_gap(done.status) ? tone::warning : tone::faint,
                         concat(name_of(done.name), ' ', name_of(done.status))},
                  done.reason.empty() ? "" : ": ", done.reason);
    }

    void print_checks() const {
        out_.line();
        strings complete;
        for (const auto& done : result_.checks) {
            if (leaves_gap(done.status) || shows_everything())
                print_check(done);
            else if (done.status == check_status::complete)
                complete.emplace_back(name_of(done.name));
        }
        if (!complete.empty())
            out_.line(
                styled{tone::faint, concat("Complete checks of ", counted(result_.packages.size(), "package"),
                                           ": ", join(complete, ", "))});
    }

    void print_conclusion() const {
        const auto conclusion = conclusion_of(result_);
        const auto would_block = [&](const risk& found) { return result_.would_block(found); };
        const auto* modules = is_global_ ? "the installed packages changed."
                                         : "node_modules changed; install again to mend it.";
        if (result_.is_blocked())
            out_.line(styled{tone::bad, "Blocked: " + conclusion});
        else if (conclusion.empty())
            out_.line(styled{tone::good, concat("No ", result_.risks.empty() ? "" : "open ",
                                                "risk was found in ", result_.project_name, '.')});
        else
            out_.line(styled{tone::warning, conclusion});
        if (result_.install && result_.install->blocked_late)
            out_.line(is_global_ ? "The" : "package.json and the lockfile are restored, the",
                      " blocked package is removed, and ", modules);
        else if (result_.install && result_.is_blocked())
            out_.line("Nothing was installed or changed.");
        else if (!result_.enforced.blocks_anything() && std::ranges::any_of(result_.risks, would_block))
            out_.line("This run stops nothing. With --enforce it would.");
    }

    bool shows_everything() const { return most_ == SIZE_MAX; }

    /// Neither malware nor a package that reached for a credential is offered.
    void print_approval() const {
        strings words;
        std::set<std::string> malware, offered;
        for (const auto& found : result_.risks) {
            if (found.kind <= risk_kind::suspicious_behaviour && !found.waived)
                malware.insert(found.subject);
            if (found.approval && !malware.contains(found.subject) && offered.insert(*found.approval).second)
                words.push_back(*found.approval);
        }
        if (!words.empty())
            out_.line("If you trust these scripts", is_global_ ? ", " : ": ",
                      styled{tone::strong, result_.advice.for_words(words)});
    }

    const console& out_;
    const report& result_;
    std::size_t most_;
    bool is_global_;
};

} // namespace cruft::trust
