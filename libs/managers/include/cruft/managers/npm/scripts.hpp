#pragma once

#include <cruft/managers/npm/config.hpp>
#include <cruft/packages/script_policy.hpp>

// Which install scripts npm runs. Until 11.16 it runs all. From then on it skips what `allowScripts` refuses,
// and from 12 also what that does not allow.
namespace cruft::managers::npm {

/// npm 12 imports a file of the project's during an install, so that counts as one more script.
inline script_map extension_code(const fs::path& root, const config& settings) {
    const auto chosen = settings.get("extension-file");
    script_map code;
    const auto names = chosen ? strings{*chosen} : strings{".npm-extension.mjs", ".npm-extension.cjs"};
    for (const auto& name : names)
        if (is_within(normal_path(name, root), root))
            if (const auto text = read_if_present(root / name))
                code["npm-extension"] += replace_all(valid_utf8(*text), "\r\n", "\n");
    return code;
}

class scripts final : public script_policy {
public:
    /// `find_version` is called only for a project that has install scripts.
    scripts(const fs::path& root, const config& settings,
            std::function<std::optional<version>()> find_version)
        : list_(root), find_version_(std::move(find_version)),
          allows_all_(settings.is_on("dangerously-allow-all-scripts")),
          omits_addresses_(settings.is_on("omit-lockfile-registry-resolved")) {
        list_.add_map(read_json_or_empty(root / "package.json").object()["allowScripts"]);
    }

    approval_matches listed(const graph&, package_id) const override { return {}; }

    bool runs(const graph& tree, package_id id) const override {
        if (tree.member_of(id) != nullptr || allows_all_ || !is_at_least(11, 16))
            return true;
        auto found = tree[id].bundled_in ? approval_matches() : list_.about(tree[id]);
        if (!knows_version_of(tree, id))
            found.pin_allowed = found.pin_refused = false;
        return !found.is_refused() && (found.is_allowed() || !is_at_least(12, 0));
    }

    std::optional<approval_entry> entry_for(const graph& tree, package_id id) const override {
        if (is_at_least(11, 16) && !knows_version_of(tree, id))
            return approval_entry{.field = allow_scripts_field(), .key = tree[id].name, .is_pinned = false};
        return approval_entry{allow_scripts_field(), pinned_key(tree[id])};
    }

private:
    bool is_at_least(std::uint64_t major, std::uint64_t minor) const {
        if (find_version_)
            version_ = std::exchange(find_version_, nullptr)();
        return version_ && version_->numbers >= std::array<std::uint64_t, 3>{major, minor, 0};
    }

    /// npm does not take a package's word for its version, but reads it off the usual form of address.
    bool knows_version_of(const graph& tree, package_id id) const {
        const auto& entry = tree[id];
        if (entry.origin != source::registry)
            return true;
        if (omits_addresses_ || entry.resolved.empty())
            return !omits_addresses_ && !tree.is_locked(id);
        return percent_decoded(split_url(entry.resolved).path)
            .ends_with(
                concat('/', entry.name, "/-/", after_last(entry.name, "/"), '-', entry.version, ".tgz"));
    }

    approval_list list_;
    mutable std::function<std::optional<version>()> find_version_;
    mutable std::optional<version> version_;
    bool allows_all_;
    bool omits_addresses_;
};

} // namespace cruft::managers::npm
