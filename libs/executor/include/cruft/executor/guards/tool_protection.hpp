#pragma once

#include <cruft/executor/fault.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/managers/obeyed_files.hpp>
#include <cruft/sandbox/protection/manifest_fields.hpp>
#include <cruft/sandbox/protection/protection.hpp>

namespace cruft::executor {

/// Holds the server's own writes to the rules that the sandbox holds a command to.
class tool_protection {
public:
    /// A root inside a repository has the protected paths of the whole.
    tool_protection(const fs::path& root, const fs::path& workspace, std::vector<fs::path> more)
        : top_(top_for(root, workspace)),
          paths_(
              {.project = top_,
               .always_protected = std::move(more),
               .searches_whole_project = true,
               .find_layout = [top = top_] { return managers::layout_of<sandbox::manager_layout>(top); }}) {}

    bool forbids(const fs::path& path) {
        const auto ruling = paths_.rule_on(path, sandbox::change::receive_file);
        return ruling.forbidden_by || !paths_.git_folder_around(path).empty() || adds_to_repository(path) ||
               makes_obeyed_package(path);
    }

    bool forbids_work_in(const fs::path& folder) {
        return paths_.rule_on(folder, sandbox::change::set_attributes).forbidden_by ||
               !paths_.git_folder_around(folder / "any").empty();
    }

    /// Throws if the new text of a package.json changes what it approves.
    static void keep_approvals(const fs::path& path, const std::optional<std::string>& old,
                               const std::string& next) {
        if (lowercase(path.filename().native()) != "package.json" || old == next)
            return;
        const auto changed = sandbox::compare_manifests(old, next);
        if (changed.is_malformed)
            throw refusal(fault::invalid_request,
                          "nothing was written: a package.json must be a JSON object, and that in \"",
                          path.parent_path().filename(), "\" would be none");
        if (!changed.approvals.empty())
            throw refusal(fault::policy_denied, "only a person may change ", join(changed.approvals, ", "),
                          " in package.json");
        if (includes(changed.scripts, "workspaces"))
            require_plain_workspaces(path.parent_path(), next);
    }

    /// Throws if a package.json that is to be deleted could then be written anew without what it refuses.
    static void keep_refusals(const fs::path& path) {
        if (lowercase(path.filename().native()) == "package.json" && !is_link(path) && is_file(path))
            keep_approvals(path, read_file(path), "{}");
    }

private:
    /// A command may have left a manifest with approvals where no manager looked until now.
    static void require_plain_workspaces(const fs::path& root, const std::string& manifest) {
        const auto earlier = managers::workspaces_of(root);
        const auto patterns = packages::read_manifest(
                                  parse_json(manifest, "package.json", json_dialect::with_comments).object())
                                  .workspaces;
        for (const auto& folder : packages::workspace_folders(root, patterns))
            if (!includes(earlier, folder) &&
                (sandbox::lies_among_packages(
                     real_path(folder).value_or(folder).lexically_relative(root).native()) ||
                 !sandbox::compare_manifests(std::nullopt,
                                             read_if_present(folder / "package.json").value_or("{}"))
                      .approvals.empty()))
                throw refusal(fault::policy_denied, "only a person may make a workspace of \"",
                              folder.lexically_relative(root), "\", which could approve code");
    }

    static fs::path top_for(const fs::path& root, const fs::path& workspace) {
        const auto top = git::top_around(root);
        return top && is_within(*top, workspace) ? *top : root;
    }

    /// A command may have left settings or approvals where no manager looks until that file exists.
    bool makes_obeyed_package(const fs::path& path) {
        const auto folder = path.parent_path();
        const auto name = lowercase(path.filename().native());
        if (link_status_of(path) || folder == top_ || includes(paths_.layout().workspaces, folder))
            return false;
        if (name == "package.json")
            return sandbox::lies_among_packages(folder.lexically_relative(top_).native()) &&
                   !contains(concat('/', path.lexically_relative(top_)), "/node_modules/");
        return manager_traits::has<&manager_traits::traits::lockfiles>(name) &&
               is_file(folder / "package.json") && !sandbox::has_lockfile(folder) &&
               !sandbox::compare_manifests(std::nullopt, read_file(folder / "package.json"))
                    .approvals.empty();
    }

    /// Several files can be written at once, so no part of a repository may be made, and not only the last.
    bool adds_to_repository(fs::path path) const {
        for (; is_within(path, top_) && !link_status_of(path); path = path.parent_path())
            if (sandbox::protection::is_part_of_repository(path) &&
                (path.filename() == "HEAD" || link_status_of(path.parent_path() / "HEAD")))
                return true;
        return false;
    }

    fs::path top_;
    sandbox::protection paths_;
};

} // namespace cruft::executor
