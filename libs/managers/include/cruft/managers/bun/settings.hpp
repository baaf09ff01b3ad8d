#pragma once

#include <cruft/core/formats/toml_reader.hpp>
#include <cruft/managers/npm/registries.hpp>
#include <cruft/packages/script_policy.hpp>

// What bunfig.toml and package.json tell bun about registries and scripts.
namespace cruft::managers::bun {

namespace detail {

/// A value that starts with `$` names a variable.
inline std::string value_of(const document_node& field) {
    const auto text = field.text_if_string();
    return text.starts_with('$') ? variable(std::string(text.substr(1)).c_str()).value_or("")
                                 : std::string(text);
}

/// `entry` is an address, or a table with one and its credentials.
inline void add_registry(std::string_view scope, const document_node& entry, bool is_users,
                         registry_settings& found) {
    const document_node table = object_or_null(entry), url = table ? table["url"] : entry;
    const auto address = value_of(url);
    if (address.empty())
        return;
    found.set_registry(scope, {address, is_users || !url.text().starts_with('$')});
    if (is_users && table["token"])
        found.logins[registry_settings::login_key(address)].authorization =
            "Bearer " + value_of(table["token"]);
    else if (is_users && table["username"])
        found.logins[registry_settings::login_key(address)].authorization =
            "Basic " + to_base64(concat(value_of(table["username"]), ':', value_of(table["password"])));
}

} // namespace detail

/// Credentials and certificates are taken only from the user's own file.
inline void add_registries(const fs::path& path, bool is_users, registry_settings& found) {
    const auto file = read_toml_or_empty(path);
    const document_node install = object_or_null(file.root()["install"]);
    detail::add_registry("", install["registry"], is_users, found);
    for (const document_node scope : object_or_null(install["scopes"]).members())
        detail::add_registry(scope.key(), scope, is_users, found);
    if (is_users && install["cafile"])
        found.network.authority_files.push_back(path.parent_path() / install["cafile"].string());
}

/// bun runs the scripts of the names in `trustedDependencies`, and without that field those of a list of its
/// own.
class scripts final : public script_policy {
public:
    explicit scripts(const fs::path& root) {
        const auto file = read_package_file_or_empty(root);
        const document_node field = file.object()["trustedDependencies"];
        has_list_ = static_cast<bool>(field);
        for (auto& name : field.string_list())
            trusted_.insert(std::move(name));
    }

    approval_matches listed(const graph& tree, package_id id) const override {
        return {.name_allowed = !trusted_.empty() && trusted_.contains(name_of(tree, id))};
    }

    bool runs(const graph& tree, package_id id) const override {
        const bool may_be_built_in = !has_list_ && tree[id].origin == source::registry;
        return tree.member_of(id) != nullptr ||
               (!tree[id].bundled_in && (may_be_built_in || listed(tree, id).is_allowed()));
    }

    std::optional<approval_entry> entry_for(const graph& tree, package_id id) const override {
        return approval_entry{.field = {"package.json", {"trustedDependencies"}, approval_field::form::list},
                              .key = name_of(tree, id),
                              .is_pinned = false,
                              .side_effect = has_list_ ? ""
                                                       : "this list replaces the one that bun has built in; "
                                                         "`bun pm untrusted` shows what no longer runs"};
    }

private:
    /// What is no registry's can call itself anything, so bun goes by the name under which it was asked for.
    static std::string name_of(const graph& tree, package_id id) {
        if (tree[id].origin != source::registry)
            for (const auto& link : tree[tree.parent_of(id)].dependencies)
                if (link.target == id)
                    return link.name;
        return tree[id].name;
    }

    std::set<std::string> trusted_;
    bool has_list_;
};

} // namespace cruft::managers::bun
