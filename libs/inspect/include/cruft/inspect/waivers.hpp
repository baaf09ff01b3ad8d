#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/json/edit.hpp>
#include <cruft/core/json/project_style.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/core/json/record.hpp>
#include <cruft/packages/integrity.hpp>

// The user's word that one exact release may do what it was found to do. A project keeps its waivers in
// .cruft/waivers.json, and the user theirs in a file of that name among their settings.
namespace cruft::inspect {

struct release_waiver {
    std::string reason;
    std::string integrity; ///< Another archive of that name and version is not waived.

    static void fields(auto& self, auto field) {
        field("reason", self.reason);
        field("integrity", self.integrity);
    }
};

inline fs::path waiver_file_of(const std::optional<fs::path>& project) {
    return (project ? *project / ".cruft" : settings_folder()) / "waivers.json";
}

class waivers {
public:
    void add_from(const fs::path& path) {
        const auto file = read_json_if_present(path);
        if (!file)
            return;
        require_schema_version(file->object());
        for (const document_node entry : file->object()["releases"].members()) {
            if (trim(entry.required("reason").text()).empty())
                entry["reason"].reject("\"reason\" must say why the release may do that");
            all_.emplace(entry.key(), read_as<release_waiver>(entry));
        }
    }

    std::optional<std::string> reason_for(const std::string& label, std::string_view integrity) const {
        for (auto [each, last] = all_.equal_range(label); each != last; ++each)
            if (packages::agrees_with(each->second.integrity, integrity) == true)
                return each->second.reason;
        return std::nullopt;
    }

private:
    std::multimap<std::string, release_waiver> all_;
};

/// It changes no other byte of the file.
inline void save_waiver(const std::optional<fs::path>& project, const std::string& label,
                        const release_waiver& given) {
    const auto path = waiver_file_of(project);
    // A cloned project's link must not turn an edit of its own file into an edit of another.
    if (project && !is_within(fs::weakly_canonical(link_target(path)), *project))
        throw error(failure::cannot_write, path, " leads out of the project");
    make_folders(path.parent_path());
    const auto lock = lock_exclusively(path.parent_path());
    waivers().add_from(path);
    json_editor file(read_if_present(path).value_or(
        json_in_style_of_project(json::object{{"schema_version", schema_version}}, path)));
    file.set({"releases", label}, to_json(given));
    write_file(path, file.text());
}

} // namespace cruft::inspect
