#pragma once

#include <cruft/core/text/quote.hpp>
#include <cruft/packages/installer.hpp>
#include <cruft/policy/enforcement.hpp>
#include <cruft/trust/checks/addresses.hpp>
#include <cruft/trust/checks/coverage.hpp>
#include <cruft/trust/decisions/approvals.hpp>
#include <cruft/trust/facts/script_survey.hpp>

// The check `lifecycle-scripts`, and its risks `lifecycle-script` and `native-addon`. Read `check_scripts`
// first.
namespace cruft::trust {

/// How to tell the user to approve packages.
struct approval_advice {
    std::string manager{};

    /// For an install without a project, which takes its approvals as an option: makes that from their keys.
    std::function<std::string(const strings&)> option_for{};

    std::optional<std::string> lockfile{}; ///< If the user had to choose one.
    bool names_manager = false;            ///< The project's files would lead `approve` to another's list.
    bool sets_up_hooks = false; ///< The project's own script would be refused that without a grant.

    bool is_for_tool = false; ///< What follows the tool's name would go to the tool.

    std::string adding(std::string_view option) const {
        return concat("add to the ", manager, " command", is_for_tool ? ", before the tool's name: " : ": ",
                      option);
    }

    bool has_no_project() const { return static_cast<bool>(option_for); }

    /// Most managers keep an approval under the package's name, which its address alone does not tell.
    std::string word_for(const graph& tree, package_id id) const {
        const auto& entry = tree[tree.outermost(id)];
        const bool is_address = entry.origin == source::git || entry.origin == source::tarball;
        return concat(is_address && !has_no_project() ? entry.name + '@' : "", approval_word(tree, id));
    }

    std::string for_words(const strings& words) const {
        if (has_no_project())
            return adding(shell_word(option_for(words)));
        if (sets_up_hooks && includes(words, ".")) {
            auto others = words;
            std::erase(others, ".");
            return concat(others.empty() ? "" : approving_command(others) + " && ", approving_command({"."}),
                          " --allow-write .git/config");
        }
        return approving_command(words);
    }

    std::string approving_command(const strings& words) const {
        const bool looks_like_option =
            std::ranges::any_of(words, [](const std::string& word) { return word.starts_with('-'); });
        return concat("cruft-trust approve ",
                      lockfile ? concat("--lockfile ", shell_word(*lockfile), ' ') : "",
                      names_manager ? concat("--manager ", manager, ' ') : "", looks_like_option ? "-- " : "",
                      shell_command(words));
    }
};

/// What an install adds to the facts about scripts.
struct install_facts {
    policy::enforcement enforced;
    install_scope scope;
    std::vector<bool> left_out;
};

struct script_facts {
    const script_survey& survey;
    const script_decisions& decisions;
    const mismatched_entries& mismatched;
    approval_advice advice{};
    bool has_node_modules = false;
    std::optional<install_facts> install{};

    /// Whether every script has to pass cruft before it runs.
    bool has_script_shell() const { return install && install->enforced.blocks_anything(); }
    bool is_mismatched(const graph& tree, package_id id) const {
        return mismatched.contains(tree.outermost(id));
    }

    permission permission_of(const graph& tree, package_id id) const {
        return is_mismatched(tree, id) ? permission() : permission_for(decisions, tree, id);
    }
};

struct listed_script {
    std::string subject;
    std::string event;
    std::string command;
};

struct scripts_result {
    check_result check;
    std::vector<listed_script> scripts;
};

inline std::string describe_commands(const script_map& commands) {
    constexpr std::size_t longest = 200;
    strings parts;
    for (const auto& [event, command] : commands)
        parts.push_back(
            concat(event, ": ", command.substr(0, longest), command.size() > longest ? "..." : ""));
    return join(parts, "; ");
}

namespace detail {

inline script_map commands_that_run(const script_facts& facts, package_id id) {
    const auto& found = facts.survey[id];
    auto commands = found ? found->commands : script_map();
    if (id == root_id && facts.install && !facts.install->scope.runs_root_scripts)
        std::erase_if(commands, [](const auto& script) {
            return !script.first.ends_with("dependencies") && !is_manager_code(script.first);
        });
    if (facts.install && !facts.install->scope.runs_prepare)
        std::erase_if(commands, [](const auto& script) {
            return !is_install_event(script.first, role::dependency) && !is_manager_code(script.first);
        });
    return commands;
}

inline std::optional<std::string> sign_of_native_addon(const graph& tree, package_id id,
                                                       const std::optional<install_scripts>& found) {
    if (found && found->has_binding_gyp)
        return "it compiles a binding.gyp";
    if (found)
        for (const auto& [event, command] : found->commands)
            if (names_native_tool(command) && !is_manager_code(event))
                return concat("its ", event, " script builds or fetches a binary");
    if (tree[id].origin == source::local)
        return std::nullopt;
    for (const auto& link : tree[id].dependencies) {
        const auto& target = tree[link.target];
        if (names_native_tool(link.name))
            return concat("it has an install script and depends on ", link.name);
        if ((!target.platforms.os.empty() && !target.platforms.cpu.empty()) ||
            (target.optional && contains(link.name, "linux-x64")))
            return "it has an install script and binaries for each platform";
    }
    return std::nullopt;
}

/// No manager runs the scripts of a folder that is only asked for with `link:`.
inline bool is_only_linked(const graph& tree, package_id id) {
    if (tree[id].origin != source::local || tree[id].is_copied || tree.member_of(id) != nullptr)
        return false;
    bool is_linked = false;
    for (const auto& dependent : tree.lock.packages)
        for (const auto& link : dependent.dependencies) {
            if (link.target == id && !link.spec.starts_with("link:"))
                return false;
            is_linked |= link.target == id;
        }
    return is_linked;
}

/// Sets the risk's waiver, or else what to do about it. A waiver says what will really happen, so it needs
/// both the user's decision and a manager that goes by it.
inline void apply_decisions(const graph& tree, package_id id, const script_map& commands,
                            const script_facts& facts, risk& found) {
    const auto state = facts.permission_of(tree, id).state_for_all(commands);
    const bool is_run = !facts.decisions.manager || facts.decisions.manager->runs(tree, id);
    const bool is_left_out =
        facts.install && (facts.install->scope.ignores_scripts || facts.install->left_out[id]);
    const bool can_be_run =
        (is_run || !tree[id].bundled_in) && !(facts.has_script_shell() && is_only_linked(tree, id));
    const auto offer_approval = [&] {
        const bool needs_full_path = facts.advice.has_no_project() && tree[id].origin == source::local;
        found.approval = needs_full_path
                             ? concat("file:", normal_path(tree[id].source_folder(), tree.project.root))
                             : facts.advice.word_for(tree, id);
        found.next_action = facts.advice.for_words({*found.approval});
    };
    if (state == approval_state::approved && is_run) {
        found.waived = waiver::approved;
    } else if (state == approval_state::denied && (!is_run || facts.has_script_shell())) {
        found.waived = waiver::denied;
    } else if (is_left_out || !can_be_run) {
        found.waived = waiver::not_run;
    } else if (state == approval_state::approved) {
        found.waived = waiver::not_run;
        offer_approval();
    } else if (state == approval_state::denied) {
        found.next_action =
            concat("it is set to false, but as far as cruft can tell, this version of ", facts.advice.manager,
                   " runs it all the same: use one that obeys that, or remove the \"false\" and approve it");
    } else if (facts.is_mismatched(tree, id)) {
        found.next_action = "first repair the lockfile-mismatch that concerns it";
    } else if (matches_for(facts.decisions, tree, id).is_refused()) {
        found.next_action =
            "the project's settings refuse this version: choose another, or remove the \"false\"";
    } else if (is_run && facts.has_script_shell() && !facts.install.value().enforced.needs_approvals) {
        found.next_action = "none is needed: it runs in a sandbox";
        found.needs_action = false;
    } else {
        offer_approval();
    }
}

inline void add_scripts_of(const graph& tree, package_id id, const script_facts& facts,
                           scripts_result& result) {
    const auto commands = commands_that_run(facts, id);
    const bool is_flagged =
        tree[id].scripts == script_flag::present && !(tree[id].origin == source::local && facts.survey[id]);
    if (commands.empty() && !is_flagged)
        return;
    auto found = risk_at(tree, id,
                         {.kind = risk_kind::lifecycle_script,
                          .severity = severity::medium,
                          .reason = commands.empty() ? "the lockfile says that it has an install script"
                                                     : describe_commands(commands)});
    apply_decisions(tree, id, commands, facts, found);
    result.check.risks.push_back(found);
    if (auto sign = sign_of_native_addon(tree, id, facts.survey[id])) {
        found.kind = risk_kind::native_addon;
        found.reason = std::move(*sign);
        result.check.risks.push_back(found);
    }
    for (const auto& [event, command] : commands)
        result.scripts.push_back({found.subject, event, command});
}

/// Whether the package is absent from node_modules because it, or one that leads to it, is for another
/// platform.
inline bool is_for_another_platform(const graph& tree, package_id id, const script_facts& facts) {
    while (id != root_id && !facts.survey[id] && !tree[id].is_conditional)
        id = tree.parent_of(id);
    return facts.has_node_modules && !facts.survey[id];
}

inline check_summary cover_scripts(const graph& tree, const script_facts& facts) {
    coverage covered(check_name::lifecycle_scripts, tree);
    const auto unknown = covered.unchecked_because([](const coverage::group& left) {
        return "no lockfile flag and no copy in node_modules tells the scripts of " + left.names();
    });
    const auto by_flag = covered.checked_with_note([](const coverage::group& left) {
        return left.counted_as("package") +
               " by lockfile flag alone, which misses a bare binding.gyp and a git dependency's prepare";
    });
    const auto elsewhere = covered.not_applicable_because([](const coverage::group& left) {
        return left.counted_as("optional package") + " not installed on this platform, and left out";
    });
    for (package_id id = 0; id < tree.size(); ++id) {
        if (facts.survey[id] || facts.has_script_shell())
            covered.mark_checked(id);
        else if (tree[id].scripts != script_flag::unknown)
            covered.mark(id, by_flag);
        else
            covered.mark(id, is_for_another_platform(tree, id, facts) ? elsewhere : unknown);
    }
    return covered.conclude(facts.has_script_shell()
                                ? "every script must pass cruft's script shell before it runs"
                                : "read from each package.json");
}

} // namespace detail

inline scripts_result check_scripts(const graph& tree, const script_facts& facts) {
    scripts_result result{{detail::cover_scripts(tree, facts)}, {}};
    for (package_id id = 0; id < tree.size(); ++id)
        detail::add_scripts_of(tree, id, facts, result);
    return result;
}

} // namespace cruft::trust
