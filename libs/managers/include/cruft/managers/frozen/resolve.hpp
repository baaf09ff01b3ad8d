#pragma once

#include <cruft/managers/frozen/launch.hpp>
#include <cruft/managers/frozen/mirror.hpp>
#include <cruft/managers/frozen/request.hpp>

// Having pnpm, yarn or bun tell what a command would leave. Read `resolved_files` first.
namespace cruft::managers::frozen {

/// Options that cruft carries out itself, by choosing the folder and the files.
inline bool is_carried_out_by_cruft(const grammar& rules, const std::string& name) {
    return std::ranges::any_of(std::array{rules.directory_options, rules.freezing_options,
                                          rules.unfreezing_options, rules.unsaving_options,
                                          approving_option_name},
                               [&](std::string_view list) { return is_listed(name, list); });
}

namespace detail {

inline std::set<fs::path> packed_folders(const command_context& context, const install_request& request) {
    std::set<fs::path> folders;
    if (!context.speech.packs_local_folders())
        return folders;
    for (const auto& each : request.named)
        add_packed_folder(each.spec, context.start, folders);
    for (const auto& [folder, content] : request.project.members) {
        const auto base = normal_path(context.root / folder);
        for (const auto& each : content.dependencies)
            add_packed_folder(each.wanted.spec, base, folders);
        for (const auto& each : content.overrides)
            add_packed_folder(each.wanted.spec, base, folders);
    }
    return folders;
}

inline void note_absolute_packages(mirror& scratch, const install_request& request) {
    if (request.project.members.size() == 1)
        scratch.note_ways_out();
    auto wanted = request.named;
    for (const auto& member : request.project.members) {
        for (const auto& each : member.content.dependencies)
            wanted.push_back(each.wanted);
        for (const auto& each : member.content.overrides)
            wanted.push_back(each.wanted);
    }
    for (const auto& each : wanted) {
        const auto path =
            local_path_of(without_prefix(without_prefix(each.spec, "link:"), "portal:")).value_or("");
        if (!path.starts_with('/') && !path.starts_with("~/"))
            continue;
        const auto package =
            normal_path(path.starts_with('/') ? path : concat(home_folder(), path.substr(1)));
        for (const auto& member : request.project.members)
            scratch.note_absolute_package(package, normal_path(request.project.root / member.folder));
    }
}

/// A global command is resolved as that of a project in the global root.
inline strings resolving_words(const command_context& context) {
    const auto& line = context.line;
    const auto& rules = context.speech.words();
    auto words = line.kind == action::install ? strings{"install"} : line.verb_words;
    std::erase_if(words, [&](const std::string& word) {
        return line.is_global && is_listed(word, rules.global_prefixes);
    });
    const bool is_guarded = is_listed(line.verb_words.back(), rules.resolved_by_guard);
    const auto own = is_guarded ? strings() : context.speech.resolving_options();
    append(words, line.words_where([&](const std::string& name) {
        return !is_carried_out_by_cruft(rules, name) && !includes(own, name) &&
               !is_listed(name, rules.global_options) && !is_listed(name, rules.unpacking_options) &&
               !(line.kind == action::install && is_listed(name, "--prod --production"));
    }));
    for (auto& word : words)
        if (const auto path = without_prefix(without_prefix(word, "link:"), "file:");
            line.is_global && context.speech.takes_global_paths_as_typed() &&
            (path.starts_with('.') || path.starts_with('/')) && includes(line.operands(), word))
            word = concat(without_suffix(word, path), "./",
                          normal_path(std::string(path), context.start).lexically_relative(context.root));
    // A link is noted by its folder's absolute path, or by the way there from the project, and not from the
    // mirror.
    for (auto& word : words)
        if (const auto folder = normal_path(word, context.start);
            is_guarded && includes(line.operands(), word) && is_file(folder / "package.json"))
            word = line.has("-r --relative") ? concat("./", folder.lexically_relative(context.start))
                                             : folder.native();
    append(words, own);
    return words;
}

/// The manifest of the global root, or one that wants all that the projects in it want.
inline std::string global_manifest(const command_context& context) {
    if (const auto text = read_if_present(context.root / "package.json"))
        return *text;
    json::object wanted;
    auto folders = entries_of(context.root);
    if (const auto former = context.speech.former_global_root(context))
        folders.insert(folders.begin(), *former);
    if (context.line.kind != action::add)
        for (const auto& folder : folders)
            for (const auto& each :
                 (is_folder(folder) ? load_manifest(folder) : std::nullopt).value_or(manifest()).dependencies)
                wanted[each.wanted.name] = each.wanted.spec;
    return json_line({{"dependencies", wanted}});
}

/// mise trusts settings by their path, and so refuses those of a mirror even where it trusts the project's.
inline void pass_on_trust_of_mise(const mirror& scratch, const command_context& context,
                                  environment& variables) {
    for (const auto& shim : {context.program, shim::real_program("node").value_or("")}) {
        const auto program = real_path(shim).value_or("");
        if (program.filename() != "mise")
            continue;
        const auto told = process::collect({program, {"mise", "trust", "--show"}, variables, context.start});
        if (!told.ended.succeeded() || contains(told.output.head + told.errors.head, ": untrusted"))
            return;
        constexpr const char* name = "MISE_TRUSTED_CONFIG_PATHS";
        const auto others = variables.get(name);
        variables.set(name, others ? concat(*others, ':', scratch.top()) : scratch.top().native());
        return;
    }
}

/// `own` is a private folder.
inline void run_in(const mirror& scratch, const command_context& context, process::launch command,
                   const fs::path& own, const launch_guard& guarded) {
    pass_on_trust_of_mise(scratch, context, command.variables.value());
    context.speech.keep_from_building(command, own);
    if (context.min_age)
        context.speech.take_only_older(command, *context.min_age);
    auto result = process::collect(guarded(command), {.keeps_terminal = true});
    if (!result.ended.succeeded() && context.speech.prepare_retry(command, result.ended, own))
        result = process::collect(guarded(command), {.keeps_terminal = true});
    if (result.ended.how == process::outcome::ending::not_started)
        throw process::start_failure(command.program.native(), result.ended.value);
    if (const auto& told = result.errors.head;
        result.ended.shell_status() == exit_code_of(failure::blocked) && contains(told, "cruft: "))
        throw error(failure::blocked, without_suffix(trim(before(after(told, "cruft: "), "\n")), "."));
    if (!result.ended.succeeded())
        throw resolution_failure(context.owner.name(), "",
                                 scratch.unmirrored(result.output.head + result.errors.head));
}

} // namespace detail

/// Runs the command in a mirror of the project. Gives the project and `request.files` as it leaves them.
inline resolution resolved_files(const command_context& context, const install_request& request,
                                 const launch_guard& guarded) {
    const auto start = context.line.is_global ? context.root : context.start;
    mirror scratch(request.project, request.files, start, detail::packed_folders(context, request),
                   context.speech.caches_in(context.root));
    for (const auto& [file, text] : context.speech.settings_for_resolving(context.root)) {
        remove_file(scratch.place_of(file));
        write_file(scratch.place_of(file), text.value());
    }
    if (context.line.is_global)
        write_file(scratch.place_of(context.root / "package.json"), detail::global_manifest(context));
    const temporary_folder own("cruft-guard");
    detail::run_in(scratch, context,
                   launch_of(context, detail::resolving_words(context), scratch.place_of(start)), own.path(),
                   guarded);
    if (context.speech.leaves_overrides_out(context)) {
        auto words = context.speech.resolving_options();
        words.emplace(words.begin(), "install");
        detail::run_in(scratch, context, launch_of(context, words, scratch.place_of(context.root)),
                       own.path(), guarded);
    }
    detail::note_absolute_packages(scratch, request);
    resolution future{load_project(scratch.place_of(context.root)), {}, {}};
    future.project.root = context.root;
    for (const auto& file : request.files)
        future.files[file] = scratch.result(file);
    return future;
}

} // namespace cruft::managers::frozen
