#pragma once

#include <cruft/managers/frozen/install_support.hpp>
#include <cruft/managers/npm/registries.hpp>
#include <cruft/managers/pnpm/dialect.hpp>
#include <cruft/managers/pnpm/expectations.hpp>
#include <cruft/managers/pnpm/project_code.hpp>
#include <cruft/managers/pnpm/read_lockfile.hpp>
#include <cruft/managers/pnpm/review.hpp>
#include <cruft/managers/pnpm/scripts.hpp>
#include <cruft/packages/manager.hpp>

namespace cruft::managers::pnpm {

namespace detail {

inline void add_registries(const document& stream, bool is_users, registry_settings& found) {
    const auto set = [&](std::string_view scope, const document_node& value) {
        const auto text = value.text_if_string();
        if (!text.empty())
            found.set_registry(scope, {npm::expand_variables(text, environment::current()),
                                       is_users || !contains(text, "${")});
    };
    set("", first_document(stream)["registry"]);
    for (const document_node entry : object_or_null(first_document(stream)["registries"]).members())
        set(entry.key() == "default" ? "" : entry.key(), entry);
}

} // namespace detail

class manager final : public packages::manager {
public:
    std::string_view name() const override { return "pnpm"; }

    std::optional<std::string> find_lockfile(const fs::path& root,
                                             const std::optional<std::string>& chosen) const override {
        return first_lockfile(root, {"pnpm-lock.yaml"}, chosen);
    }

    bool has_settings_in(const fs::path& root) const override {
        return is_file(root / "pnpm-workspace.yaml") || is_file(root / ".pnpmfile.cjs") ||
               is_file(root / ".pnpmfile.mjs");
    }

    lockfile read_lockfile(std::string text, const std::string& file,
                           const packages::project& project) const override {
        return pnpm::read_lockfile(std::move(text), file, expectations_of(project));
    }

    std::string_view locking_command() const override {
        return "pnpm install --lockfile-only --ignore-scripts";
    }

    registry_settings registries(const fs::path& root) const override {
        auto settings = npm::settings_in(root), own = settings.users_own();
        const auto folder =
            variable("HOME") ? settings_folder().parent_path() / "pnpm" : fs::path("/dev/null");
        for (const char* name : {"rc", "auth.ini"})
            for (auto* each : {&settings, &own})
                each->add_user_file(folder / name);
        auto found = npm::registries_of(settings, own);
        found.jsr_registries = built_in_addresses({"pnpm"}, "@jsr:registry");
        if (!found.main)
            detail::add_registries(read_yaml_or_empty(folder / "config.yaml"), true, found);
        if (!root.empty())
            detail::add_registries(read_pnpm_workspace(root), false, found);
        if (const auto address = variable("pnpm_config_registry"))
            found.main = {*address};
        return found;
    }

    script_map project_code(const fs::path& root) const override { return pnpm::project_code(root); }

    std::unique_ptr<script_policy> scripts(const fs::path& root, const lockfile&) const override {
        return std::make_unique<pnpm::scripts>(root);
    }

    const packages::install_support* as_install_support() const override {
        static const dialect speech;
        static const frozen::install_support support(*this, speech);
        return &support;
    }

    const packages::review_support* as_review_support() const override {
        static const review_support support;
        return &support;
    }
};

} // namespace cruft::managers::pnpm
