#pragma once

#include <cruft/managers/npm/registries.hpp>
#include <cruft/managers/yarn_berry/variables.hpp>
#include <cruft/packages/script_policy.hpp>

// What .yarnrc.yml and package.json tell yarn 2 and later about registries and scripts.
namespace cruft::managers::yarn_berry {

namespace detail {

inline void add_login(const std::string& token, const std::string& pair, const std::string& address,
                      registry_settings& found) {
    if (address.empty() || (token.empty() && pair.empty()))
        return;
    const auto basic = "Basic " + (contains(pair, ":") ? to_base64(pair) : pair);
    found.logins[registry_settings::login_key(address)].authorization =
        token.empty() ? basic : "Bearer " + token;
}

inline void add_login(const document_node& settings, const std::string& address, registry_settings& found,
                      std::string_view env_file = {}) {
    add_login(expand_variables(settings["npmAuthToken"].text_if_string(), env_file),
              expand_variables(settings["npmAuthIdent"].text_if_string(), env_file), address, found);
}

inline void add_registry(std::string_view scope, const document_node& settings, bool is_users,
                         registry_settings& found) {
    const auto text = settings["npmRegistryServer"].text_if_string();
    const auto address = expand_variables(text);
    if (!text.empty())
        found.set_registry(scope, {address, is_users || !contains(text, "${")});
    if (is_users)
        add_login(settings, address, found);
}

} // namespace detail

/// Credentials, a proxy and certificates are taken only from the user's own file.
inline void add_registries(const fs::path& folder, bool is_users, registry_settings& found) {
    const auto stream = read_yaml_or_empty(folder / ".yarnrc.yml");
    const document_node settings = first_document(stream);
    detail::add_registry("", settings, is_users, found);
    for (const document_node scope : settings["npmScopes"].members())
        detail::add_registry(scope.key(), scope, is_users, found);
    if (!is_users)
        return;
    for (const document_node registry : settings["npmRegistries"].members())
        detail::add_login(registry, std::string(registry.key()), found);
    if (const document_node proxy = settings["httpsProxy"])
        found.network.proxy = expand_variables(proxy.text());
    if (const document_node file = settings["httpsCaFilePath"])
        found.network.authority_files.push_back(folder / expand_variables(file.text()));
}

/// Every login that yarn has for the registries in `found`. The more particular one wins, and then the
/// nearer.
inline void add_logins_of_install(const fs::path& root, registry_settings& found) {
    const auto env_file = read_head(root / ".env.yarn", 1U << 18);
    const std::array files{read_yaml_or_empty(real_home() / ".yarnrc.yml"),
                           read_yaml_or_empty(root / ".yarnrc.yml")};
    const auto address_of = [&](const std::string& name) {
        return found.registry_of(name).value_or(registry_address()).url;
    };
    // Finding the default registry may start the manager.
    const auto add = [&](const document_node& settings, const std::string& name) {
        if (settings["npmAuthToken"] || settings["npmAuthIdent"])
            detail::add_login(settings, address_of(name), found, env_file);
    };
    for (const auto& file : files)
        add(first_document(file), "");
    if (const auto token = variable("YARN_NPM_AUTH_TOKEN"), pair = variable("YARN_NPM_AUTH_IDENT");
        token || pair)
        detail::add_login(token.value_or(""), pair.value_or(""), address_of(""), found);
    for (const auto& file : files)
        for (const document_node registry : first_document(file)["npmRegistries"].members())
            detail::add_login(registry, std::string(registry.key()), found, env_file);
    for (const auto& file : files)
        for (const document_node scope : first_document(file)["npmScopes"].members())
            add(scope, concat('@', scope.key(), "/any"));
}

/// `dependenciesMeta` in the root's package.json decides for a name or a version, and `enableScripts` for the
/// rest.
class scripts final : public script_policy {
public:
    scripts(const fs::path& root, const lockfile& lock) {
        const auto file = read_json_or_empty(root / "package.json");
        for (const document_node entry : object_or_null(file.object()["dependenciesMeta"]).members())
            if (const document_node built = object_or_null(entry)["built"]; built.is(node_kind::boolean))
                built_[std::string(entry.key())] = built.is_true();
        // The release that brought version 9 of the lockfile also turned the default off.
        runs_unlisted_ = parse_number<int>(lock.version).value_or(0) < 9;
        for (const fs::path& folder : {fs::path(variable("HOME").value_or("/dev/null")), root}) {
            const auto stream = read_yaml_or_empty(folder / ".yarnrc.yml");
            if (const document_node enabled = first_document(stream)["enableScripts"])
                runs_unlisted_ = !enabled.is_false();
        }
        if (const auto enabled = variable("YARN_ENABLE_SCRIPTS"))
            runs_unlisted_ = !is_one_of(*enabled, {"false", "0"});
    }

    /// yarn takes any package's word for its version, so a release's approval must not count for another
    /// source.
    approval_matches listed(const graph& tree, package_id id) const override {
        auto found = obeyed(tree, id);
        if (tree[id].origin != source::registry && !built_.contains(tree[id].name))
            found.name_allowed = false;
        return found;
    }

    bool runs(const graph& tree, package_id id) const override {
        const auto found = obeyed(tree, id);
        return tree.member_of(id) != nullptr ||
               (!tree[id].bundled_in && (found.is_allowed() || (runs_unlisted_ && !found.is_refused())));
    }

    std::optional<approval_entry> entry_for(const graph& tree, package_id id) const override {
        const bool is_release = tree[id].origin == source::registry;
        return approval_entry{{"package.json", {"dependenciesMeta"}, approval_field::form::map_to_built},
                              is_release ? tree[id].label() : tree[id].name,
                              is_release,
                              "yarn.lock repeats this, so run `yarn install` before any immutable install"};
    }

private:
    approval_matches obeyed(const graph& tree, package_id id) const {
        approval_matches found;
        if (const auto for_version = built_.find(tree[id].label()); for_version != built_.end())
            found.add(for_version->second, tree[id].origin == source::registry);
        else if (const auto for_name = built_.find(tree[id].name); for_name != built_.end())
            found.add(for_name->second, false);
        return found;
    }

    std::map<std::string, bool> built_;
    bool runs_unlisted_;
};

} // namespace cruft::managers::yarn_berry
