#pragma once

#include <cruft/managers/npm/registries.hpp>
#include <cruft/managers/program.hpp>
#include <cruft/packages/script_policy.hpp>

// Which install scripts pnpm runs:
//
//   until 10     all but `neverBuiltDependencies`, or only `onlyBuiltDependencies`, both in package.json
//   10           only those that are allowed: also in pnpm-workspace.yaml from 10.5, by version from 10.19,
//                and by `allowBuilds` from 10.26; a list in package.json hides the other file's
//   from 11      only by `allowBuilds` in pnpm-workspace.yaml, where `false` wins
namespace cruft::managers::pnpm {

/// corepack and pnpm itself switch to the one that package.json names.
inline std::optional<version> version_in(const fs::path& root) {
    const auto named = load_manifest(root).value_or(manifest()).package_manager;
    if (auto pinned = named.name == "pnpm" ? version::parse(named.spec) : std::nullopt)
        return pinned;
    if (auto installed = version_of_command("pnpm"))
        return installed;
    const auto last_install = read_yaml_or_empty(root / "node_modules/.modules.yaml");
    return version::parse(split_name(first_document(last_install)["packageManager"].text_if_string()).second);
}

/// A project's settings, as one version reads them. One that is unknown is taken for the last of 10, which
/// reads most.
class build_settings {
public:
    build_settings(const fs::path& root, const std::optional<version>& known)
        : numbers_(known ? known->numbers : std::array<std::uint64_t, 3>{10, 999, 0}),
          is_known_(known.has_value()), list_(root) {
        const auto package_file = read_json_or_empty(root / "package.json");
        const auto workspace_file = read_pnpm_workspace(root);
        const document_node none = package_file.object().missing();
        const document_node in_package =
            is_at_least(11) ? none : object_or_null(package_file.object()["pnpm"]);
        const document_node in_workspace = is_at_least(10, 5) ? first_document(workspace_file) : none;
        const auto setting = [&](const char* name) {
            return in_package[name] ? in_package[name] : in_workspace[name];
        };

        const bool uses_package =
            !is_at_least(10, 5) || in_package["onlyBuiltDependencies"] || in_package["allowBuilds"];
        const document_node lists = uses_package ? in_package : in_workspace;
        const document_node only = is_at_least(11) ? none : lists["onlyBuiltDependencies"];
        const document_node builds = is_at_least(10, 26) ? lists["allowBuilds"] : none;
        const document_node never = is_at_least(11) ? none : setting("neverBuiltDependencies");
        for (const auto& key : only.string_list())
            add(key, true);
        // pnpm writes a reminder in the place of a decision that is still to be made.
        for (const document_node entry : builds.members())
            if (entry.is(node_kind::boolean))
                add(entry.key(), entry.is_true());
        for (const auto& key : never.string_list()) {
            add(key, false);
            never_.insert(key);
        }
        if (const auto name = is_at_least(11) ? "" : setting("onlyBuiltDependenciesFile").text_if_string();
            !name.empty())
            if (const auto file = read_json_if_present(root / std::string(name)))
                for (const auto& key : file->root().string_list())
                    add(key, true);
        if (is_at_least(10) && !is_at_least(11))
            for (const auto& key : setting("ignoredBuiltDependencies").string_list())
                add(key, false);
        allows_all_ = is_at_least(10, 9) &&
                      (setting("dangerouslyAllowAllBuilds").is_true() ||
                       (!is_at_least(11) && npm::settings_in(root).is_on("dangerously-allow-all-builds")));
        runs_unlisted_ = allows_all_ || (!only && !builds && (never || !is_at_least(10)));

        const bool uses_builds = builds || (!only && is_at_least(10, 26));
        const std::string name = uses_builds ? "allowBuilds" : "onlyBuiltDependencies";
        field_ = {uses_package ? "package.json" : owner_of_pnpm_setting(root, name),
                  uses_package ? strings{"pnpm", name} : strings{name},
                  uses_builds ? approval_field::form::map_to_true : approval_field::form::list};
    }

    approval_matches about(const package& entry) const {
        auto found = list_.about(entry);
        // Later versions ask for the whole address of what is no registry's.
        if (entry.origin != source::registry && takes_name_for_address()) {
            const auto by_name = list_.about({.name = entry.name});
            found.name_allowed |= by_name.name_allowed;
            found.name_refused |= by_name.name_refused;
        }
        if (found.is_allowed() && !is_at_least(11))
            found.name_refused = found.pin_refused = false;
        return found;
    }

    bool runs(const package& entry) const {
        const auto found = about(entry);
        // Until 11, the other ways to refuse a package only keep pnpm from asking about it.
        if (runs_unlisted_ && !is_at_least(11))
            return !is_known_ || allows_all_ || !never_.contains(entry.name);
        return !is_known_ || (!found.is_refused() && (found.is_allowed() || runs_unlisted_));
    }

    std::optional<approval_entry> entry_for(const package& entry) const {
        if (runs_unlisted_ && !is_at_least(11))
            return std::nullopt;
        if (entry.origin == source::registry ? !is_at_least(10, 19) : takes_name_for_address())
            return approval_entry{.field = field_, .key = entry.name, .is_pinned = false};
        return approval_entry{field_, entry.origin == source::registry
                                          ? entry.label()
                                          : concat(entry.name, '@', pinned_key(entry))};
    }

private:
    bool is_at_least(std::uint64_t major, std::uint64_t minor = 0) const {
        return numbers_ >= std::array<std::uint64_t, 3>{major, minor, 0};
    }
    bool takes_name_for_address() const { return !is_at_least(10, 34); }

    void add(std::string_view key, bool allows) {
        if (is_at_least(10, 19) || split_name(key).second.empty())
            list_.add(key, allows);
    }

    std::array<std::uint64_t, 3> numbers_;
    bool is_known_;
    approval_list list_;
    std::set<std::string> never_;
    bool allows_all_ = false;
    bool runs_unlisted_ = false;
    approval_field field_{};
};

class scripts final : public script_policy {
public:
    explicit scripts(fs::path root) : root_(std::move(root)) {}

    approval_matches listed(const graph& tree, package_id id) const override {
        return settings().about(tree[id]);
    }

    bool runs(const graph& tree, package_id id) const override {
        return tree.member_of(id) != nullptr || (!tree[id].bundled_in && settings().runs(tree[id]));
    }

    std::optional<approval_entry> entry_for(const graph& tree, package_id id) const override {
        return settings().entry_for(tree[id]);
    }

private:
    /// Read late, since finding the version may take a start of pnpm.
    const build_settings& settings() const {
        if (!settings_)
            settings_.emplace(root_, version_in(root_));
        return settings_.value();
    }

    fs::path root_;
    mutable std::optional<build_settings> settings_;
};

} // namespace cruft::managers::pnpm
