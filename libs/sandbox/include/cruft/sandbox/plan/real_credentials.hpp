#pragma once

#include <cruft/core/files/walk.hpp>
#include <cruft/secrets/paths.hpp>

#include <set>

namespace cruft::sandbox {

/// The user's own credentials, by where they really lie: dotfiles are often links into a folder of many
/// things.
class real_credentials {
public:
    explicit real_credentials(const fs::path& home, const fs::path& project = {}) {
        for (const auto& folder : {home, home / ".config", project})
            for (const auto& entry : visible_entries_of(folder))
                if (secrets::names_credentials(entry.native()) ||
                    secrets::may_hold_credentials(entry.native())) {
                    add(entry);
                    if (entry.filename() != ".config")
                        for (const auto& inner : visible_entries_of(entry))
                            add(inner);
                }
        // Not all stores, since a browser's would slow every start.
        for (const char* name : {".ssh", ".gnupg", ".aws", ".kube", ".config/gcloud"})
            if (is_folder(home / name))
                add_links_below(home / name);
    }

    const std::set<fs::path>& link_targets() const { return targets_; }

    bool has(const fs::path& path) const {
        const auto status = twins_.empty() ? std::nullopt : link_status_of(path);
        return targets_.contains(path) || (status && twins_.contains({status->st_dev, status->st_ino}));
    }

private:
    void add_links_below(const fs::path& store) {
        const auto top = real_path(store).value_or(store);
        walk_tree(top, {[&](const fs::path& path, entry_kind kind, int) {
                      if (kind == entry_kind::link)
                          add(store / path.lexically_relative(top));
                      return is_one_of(path.filename().native(),
                                       {"logs", "http", "http-cache", "discovery", "virtenv"})
                                 ? next_step::skip
                                 : next_step::enter;
                  }});
    }

    void add(const fs::path& path) {
        const auto real =
            secrets::is_credential_path(path.native()) && !secrets::is_env_template(path.filename().native())
                ? real_path(path)
                : std::nullopt;
        if (real && *real != path)
            targets_.insert(*real);
        if (const auto status = real ? status_of(*real) : std::nullopt;
            status && S_ISREG(status->st_mode) && status->st_nlink > 1)
            twins_.insert({status->st_dev, status->st_ino});
    }

    std::set<fs::path> targets_;
    std::set<std::pair<dev_t, ino_t>> twins_;
};

} // namespace cruft::sandbox
