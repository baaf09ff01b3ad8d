#pragma once

#include <cruft/managers/frozen/dialect.hpp>
#include <cruft/packages/installed.hpp>

// What a command of pnpm, yarn or bun asks for. Read `request_of` first.
namespace cruft::managers::frozen {

/// It is cruft's own, and gives the approvals of an install that has no project. The name is npm's.
inline constexpr std::string_view approving_option_name = "--allow-scripts";

namespace detail {

/// The global root need not exist yet, and may hold a project for each package.
inline packages::project global_project(const command_context& context) {
    auto content = load_manifest(context.root).value_or(manifest());
    content.name = "(global)";
    return {context.root, {{"", std::move(content)}}};
}

/// Nothing for a filter that is a path or a pattern, or that takes in further workspaces.
inline std::optional<std::string> chosen_by_name(const command_line& line, const grammar& rules) {
    const auto filters = line.values_of(rules.choosing_options);
    if (filters.size() != 1 || line.has(rules.spreading_words) || filters.front().starts_with('.') ||
        contains(filters.front(), "...") || !is_made_of(filters.front(), "@/._-"))
        return std::nullopt;
    return filters.front();
}

} // namespace detail

inline install_request request_of(const command_context& context) {
    const auto& speech = context.speech;
    const auto& line = context.line;
    const auto& root = context.root;
    const auto own_scripts =
        context.target == install_target::project ? speech.own_scripts(context) : std::nullopt;
    const bool has_lockfile = is_file(root / speech.lockfile_name());
    install_request request{
        .project = line.is_global ? detail::global_project(context) : load_project(root),
        .target = context.target,
        .lockfile_name = speech.lockfile_name(),
        .files = {root / speech.lockfile_name()},
        .lockfile_gives_folders = false,
        .commands_are_scripts = speech.writes_commands_as_scripts(),
        .holder_of_projects = line.is_global ? speech.global_holder(context) : std::nullopt,
        .scope = {.ignores_scripts = line.has("--ignore-scripts"),
                  .runs_root_scripts = !own_scripts || own_scripts->admits(".", "install"),
                  .runs_prepare = speech.runs_prepare()},
        .is_offline = context.is_offline || line.has("--offline"),
        .only_rebuilds = line.kind == action::keep_tree,
        .only_removes = line.is_global && line.kind == action::remove,
        .own_scripts = own_scripts,
        .runs_tests = is_listed(line.verb_words.back(), speech.words().testing_installs),
        .saves_manifests = !line.has("--no-save"),
        .saves_lockfile = !line.has(speech.words().unsaving_options) && (has_lockfile || !line.is_frozen),
        .saves_before_root_scripts = speech.saves_before_root_scripts()};
    for (const auto& name : speech.rewritten_settings(root))
        request.files.push_back(normal_path(name, root));
    for (const auto& each : request.project.members)
        request.files.push_back(normal_path(root / each.folder / "package.json"));
    for (const auto& name : speech.install_records())
        request.install_records.push_back(root / name);
    if (!request.install_records.empty())
        request.completion_record = request.install_records.front();
    if (is_listed(line.verb_words.back(), speech.words().deploys) && !line.operands().empty()) {
        request.deployment = fs::weakly_canonical(normal_path(line.operands().back(), context.start));
        request.deployed = detail::chosen_by_name(line, speech.words());
    }
    if (line.kind == action::add)
        for (const auto& operand : line.operands())
            request.named.push_back(wanted_package::parse(operand));
    if (is_one_of(line.verb_words.back(), {"link", "ln"}))
        request.add_links(line.operands(), context.start);
    for (const auto& list : line.values_of(approving_option_name))
        for (const auto key : split(list, ','))
            request.approvals.emplace_back(trim(key));
    for (const auto& list : line.values_of(speech.words().building_options))
        for (const auto name : split(list, ','))
            if (line.kind == action::add && !name.empty() && !name.starts_with('!'))
                request.typed_builds.emplace_back(name);
    return request;
}

} // namespace cruft::managers::frozen
