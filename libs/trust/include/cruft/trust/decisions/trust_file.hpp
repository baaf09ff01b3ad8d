#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/core/json/write.hpp>
#include <cruft/trust/decisions/overruling.hpp>

// .cruft/trust.json: the decisions of a project for which its manager has no field.
namespace cruft::trust {

inline constexpr const char* trust_file_name = ".cruft/trust.json";

struct ignored_advisory {
    std::string reason;
    instant expires; ///< The start of the last day on which it holds, in UTC.

    bool holds_at(instant time) const { return time < expires + std::chrono::days(1); }
};

struct trust_file {
    std::map<std::string, script_map> scripts;       ///< Approved commands by folder, where the root is ".".
    std::map<std::string, ignored_advisory> ignored; ///< By advisory id.
    grant_table grants;
    overruling_table overruled;

    /// Some managers can only be told a name. For such a key, these are the releases or commits that were
    /// approved.
    std::map<std::string, strings> pins;
};

inline trust_file read_trust_file(const document_node& root, const fs::path& project) {
    require_schema_version(root);
    trust_file result;
    for (const document_node folder : root["scripts"].members())
        for (const document_node script : folder.members())
            result.scripts[std::string(folder.key())][std::string(script.key())] = script.string();
    for (const document_node entry : root["grants"].members())
        for (const auto& each :
             (result.grants[std::string(entry.key())] = read_as<grant_entry>(entry)).grants)
            if (!project_may_grant(each, project))
                entry.reject(
                    "a project may grant only public hosts and its own unprotected paths, not --",
                    each.option(), ' ', each.value,
                    "; remove it, and give it to cruft-trust approve if you want it in your own settings");
    result.overruled = read_overrulings(root["overruled"]);
    for (const document_node entry : root["pins"].members())
        result.pins[std::string(entry.key())] = entry.string_list();
    for (const document_node entry : root["ignored_advisories"].members()) {
        const auto expires = parse_instant(entry.required("expires").text());
        if (!expires)
            entry["expires"].reject("\"expires\" must be a date such as 2030-01-31");
        if (trim(entry.required("reason").text()).empty())
            entry["reason"].reject("\"reason\" must say why the advisory is ignored");
        result.ignored[std::string(entry.key())] = {entry["reason"].string(), *expires};
    }
    return result;
}

inline trust_file load_trust_file(const fs::path& root) {
    const auto file = read_json_if_present(root / trust_file_name);
    if (file && sandbox::lies_among_packages(real_path(root).value_or(root).native()))
        throw error(failure::blocked, root / trust_file_name,
                    " lies among packages, where any of them may have written it; "
                    "delete it, or move the project if it is yours");
    return file ? read_trust_file(file->object(), root) : trust_file();
}

} // namespace cruft::trust
