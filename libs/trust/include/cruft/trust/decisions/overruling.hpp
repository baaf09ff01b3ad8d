#pragma once

#include <cruft/trust/decisions/grants.hpp>

// A confined script's reach for a credential, and the user's word that one release's reach is harmless.
namespace cruft::trust {

/// It lets the install go on. The script is still denied what it reached for.
struct overruling {
    std::string reason;
    std::optional<script_map> scripts{}; ///< For a folder, which has no version: the commands that it covers.

    bool covers(const std::string& event, const std::string& command) const {
        return !scripts || (scripts->contains(event) && scripts->at(event) == command);
    }

    static void fields(auto& self, auto field) {
        field("reason", self.reason);
        field("scripts", omitted_if_absent{self.scripts});
    }
};

/// By the word that `cruft-trust approve` takes.
using overruling_table = std::map<std::string, overruling>;

inline overruling read_overruling(const document_node& stored) {
    if (trim(stored.required("reason").text()).empty())
        stored["reason"].reject("\"reason\" must say why the reach is harmless");
    return read_as<overruling>(stored);
}

inline overruling_table read_overrulings(const document_node& stored) {
    overruling_table table;
    for (const document_node entry : stored.members())
        table[std::string(entry.key())] = read_overruling(entry);
    return table;
}

inline overruling_table load_user_overrulings() {
    const auto file = load_user_settings();
    return file ? read_overrulings(file->object()["overruled"]) : overruling_table();
}

/// The credentials that a script reached for. `registry_name` is its package's, if that comes from a
/// registry.
inline strings credentials_reached(const sandbox::observations& seen, std::string_view registry_name) {
    // Its installer starts `prisma generate`, which loads a project's .env.
    const bool loads_env_files = registry_name == "@prisma/client";
    strings targets;
    for (const auto& each : seen.denied) {
        const bool is_usual = each.kind == sandbox::access::read &&
                              (secrets::is_manager_settings(each.target) ||
                               (loads_env_files && secrets::is_env_file(after_last(each.target, "/"))));
        if (each.is_credential && !is_usual)
            add_once(targets, each.target);
    }
    return targets;
}

} // namespace cruft::trust
