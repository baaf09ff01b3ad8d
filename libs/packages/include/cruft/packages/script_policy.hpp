#pragma once

#include <cruft/packages/approval_list.hpp>
#include <cruft/packages/graph.hpp>

namespace cruft::packages {

/// A place in a project's settings that lists the packages whose scripts may run.
struct approval_field {
    enum class form {
        map_to_true,  ///< `{"KEY": true}`
        map_to_built, ///< `{"KEY": {"built": true}}`
        list,         ///< `["KEY"]`
    };

    std::string file;
    strings path;
    form shape;

    auto operator<=>(const approval_field&) const = default;
};

/// npm's field, which is also where cruft keeps the approvals of a project whose manager has no list.
inline approval_field allow_scripts_field() {
    return {"package.json", {"allowScripts"}, approval_field::form::map_to_true};
}

struct approval_entry {
    approval_field field;
    std::string key;
    bool is_pinned = true;     ///< False if the manager can only take a key that covers later releases too.
    std::string side_effect{}; ///< What else writing it changes, for the user.
};

/// Which dependencies' install scripts one version of a manager runs in one project, by its own settings.
class script_policy {
public:
    virtual ~script_policy() = default;

    /// What the lists that this version reads say of a package, `allowScripts` aside.
    virtual approval_matches listed(const graph& tree, package_id id) const = 0;

    /// True also where it cannot be told.
    virtual bool runs(const graph& tree, package_id id) const = 0;

    /// What to write so that the manager runs the package's scripts. Nothing if it has no list in force.
    virtual std::optional<approval_entry> entry_for(const graph& tree, package_id id) const = 0;
};

/// The key in `allowScripts` for this very release, commit, address or folder.
inline std::string pinned_key(const package& entry) {
    if (entry.origin == source::registry)
        return entry.label();
    return entry.origin == source::local ? "file:" + entry.source_folder() : public_address_of(entry);
}

} // namespace cruft::packages
