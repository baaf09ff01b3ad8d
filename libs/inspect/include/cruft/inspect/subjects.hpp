#pragma once

#include <cruft/inspect/examiner.hpp>
#include <cruft/packages/graph.hpp>

// Turning what the user asks about into pairs of a release and the one before it.
namespace cruft::inspect {

/// One release that is to be inspected.
struct subject {
    specimen own{};
    std::optional<specimen> earlier{};
    strings via{};         ///< The packages that bring it.
    file_position where{}; ///< In the project.
    std::optional<release_record> record{};
    std::string earlier_problem{}; ///< Why it is not known whether there is an earlier one.
};

/// Its record must have been asked for.
inline specimen published_specimen(const release& named, catalogue& known) {
    const auto* record = known.find(named);
    if (record == nullptr)
        return {.named = named, .problem = known.problem_with(named)};
    return {.named = named,
            .archive = known.archive_of(named),
            .dependencies = record->dependencies,
            .listed_scripts = record->scripts,
            .suits_this_machine = record->suits_this_machine};
}

inline subject published_subject(const release& named, const std::optional<std::string>& earlier,
                                 catalogue& known) {
    subject found{published_specimen(named, known)};
    if (const auto* record = known.find(named))
        found.record = *record;
    if (earlier)
        found.earlier = published_specimen({named.name, *earlier}, known);
    return found;
}

/// A folder or an archive.
inline specimen local_specimen(const fs::path& given) {
    const auto path = real_path(given);
    if (!path)
        throw_errno(failure::bad_input, "cannot read ", given);
    const temporary_folder unpacked("cruft-ci");
    if (!is_folder(*path) && !is_file(*path))
        throw error(failure::bad_input, given, " is neither a folder nor an archive");
    const auto folder = is_folder(*path)
                            ? *path
                            : unpack(*path, given.native(), unpacked.path(), unpacking::for_running).folder;
    const auto text =
        is_link(folder / "package.json") ? std::nullopt : read_if_present(folder / "package.json");
    if (!text)
        throw error(failure::bad_input, given, " has no package.json");
    const auto manifest = parse_json(*text, concat(given, "/package.json"));
    const auto content = packages::read_published_manifest(manifest.object());
    return {.named = {content.name.empty() ? path->filename().native() : content.name,
                      content.version.empty() ? "0.0.0" : content.version},
            .archive = {.integrity = is_folder(*path) ? "" : hash_of_file(*path)},
            .local = *path,
            .is_private = manifest.object()["private"].is_true(),
            .dependencies = wanted_by(installed_dependencies(manifest.object()))};
}

/// The nearest below it among some releases of its name, or else the nearest above.
inline std::optional<std::string> nearest_version(const release& own, const std::set<release>& others) {
    std::map<std::optional<packages::version>, std::string> versions;
    for (auto each = others.lower_bound({own.name, ""}); each != others.end() && each->name == own.name;
         ++each)
        versions[packages::version::parse(each->version)] = each->version;
    if (versions.empty())
        return std::nullopt;
    const auto above = versions.upper_bound(packages::version::parse(own.version));
    return (above == versions.begin() ? above : std::prev(above))->second;
}

/// The releases that come with a package and did not come with the earlier one.
inline std::vector<subject> newly_brought(const subject& parent, catalogue& known) {
    const auto& wanted = parent.own.dependencies;
    const auto before = parent.earlier ? parent.earlier->dependencies : std::vector<wanted_dependency>();
    if (wanted == before)
        return {};
    auto both = wanted;
    both.insert(both.end(), before.begin(), before.end());
    known.learn_dependencies(both);
    std::set<release> old, added;
    for (const auto& entry : known.closure_of(before))
        old.insert(entry.first);
    const auto parents = known.closure_of(wanted);
    for (const auto& entry : parents)
        if (!old.contains(entry.first) && entry.first != parent.own.named)
            added.insert(entry.first);
    auto asked = added;
    for (const auto& each : added)
        if (const auto earlier = nearest_version(each, old))
            asked.insert({each.name, *earlier});
    known.learn(asked, registry::document_form::full);
    std::vector<subject> found;
    for (const auto& each : added) {
        auto& via = found.emplace_back(published_subject(each, nearest_version(each, old), known)).via;
        for (auto step = parents.at(each); !step.name.empty(); step = parents.at(step))
            via.insert(via.begin(), step.label());
        via.insert(via.begin(), parent.own.named.label());
    }
    for (const auto& label : known.resolve(wanted).missing)
        if (!includes(known.resolve(before).missing, label))
            found.push_back({.own = {.named = {std::string(packages::split_name(label).first),
                                               std::string(packages::split_name(label).second)},
                                     .problem = "no registry of yours has it"},
                             .via = {parent.own.named.label()}});
    return found;
}

/// A young release is compared with the last one that has stood for `age`, since worms publish several in a
/// row.
inline std::vector<subject> young_subjects(const std::set<release>& young, std::chrono::seconds age,
                                           catalogue& known) {
    std::set<std::string> names;
    for (const auto& each : young)
        names.insert(each.name);
    known.learn_packages(names, registry::document_form::full);
    std::vector<subject> found;
    for (const auto& each : young) {
        const auto* package = known.package(each.name);
        found.push_back(published_subject(
            each, package != nullptr ? package->version_before(each.version, now() - age) : std::nullopt,
            known));
    }
    return found;
}

} // namespace cruft::inspect
