#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/locked/grant_files.hpp>
#include <cruft/sandbox/plan/project_secrets.hpp>

// From what a run was refused to one paragraph, and to the grant that would allow it. Read `advise` first.
namespace cruft::locked {

struct advice {
    std::string refusals{};       ///< Empty if there is nothing to tell.
    std::optional<grant> offer{}; ///< Never for a run that has looked for a credential.
    bool is_about_credentials = false;
    bool lifts_protection = false;
};

namespace detail {

inline std::string in_words(const sandbox::denial& refused) {
    using enum sandbox::access;
    if (refused.kind == network)
        return concat(refused.target.starts_with("listening") || refused.target == "UDP" ? ""
                                                                                         : "a connection to ",
                      refused.target);
    if (refused.kind == process)
        return "starting " + refused.target;
    return concat(refused.kind == read ? "reading " : "writing ", refused.target);
}

inline std::string name_of(const subject& run) {
    const auto& script = run.script ? run.script : run.script_of_several;
    return script ? concat("the script \"", *script, '"') : run.commands.front();
}

inline bool has_script_with(const subject& run, std::string_view words) {
    return run.script &&
           std::ranges::any_of(texts_of(*run.script, run.where.package),
                               [&](const auto& script) { return contains(script.second, words); });
}

inline std::string about_install(const subject& run, const std::string& command) {
    return concat(
        " was refused `", command, "`, since cruft cannot judge an install inside the sandbox. ",
        run.is_hook
            ? concat("To run this hook outside it, where the shims judge its install: cruft-policy "
                     "grant --command ",
                     run.commands.front(), " --unconfined")
            : "If your project needs that install, run it yourself. A tool that must install by "
              "itself has to be installed globally, granted --unconfined, and started by its own name.");
}

inline grant offer_for(const subject& run, const std::vector<sandbox::denial>& refused) {
    constexpr std::size_t most = 6;
    auto offer = grant_for(run);
    for (const auto& each : refused)
        if (const auto& remedy = each.allowed_by;
            remedy && remedy->option.starts_with("allow-") && offer.allowed.size() < most)
            add_once(offer.allowed, allowance::parse(concat("--", remedy->option,
                                                            remedy->value.empty() ? "" : "=", remedy->value))
                                        .settled_in(run.where.project, run.where.project));
    return offer;
}

} // namespace detail

/// What ordinary tools try in passing is told only if the run has failed, and nothing else was refused.
inline advice advise(const subject& run, const sandbox::observations& seen, bool has_failed) {
    if (seen.denied.empty() && !has_failed)
        return {};
    auto refused = seen.denied;
    // A project's tools look there for a newer release of themselves. One that keeps asking needs the
    // answers.
    constexpr std::size_t most_in_passing = 6;
    for (auto& each : refused)
        each.is_minor |= each.kind == sandbox::access::network && each.target.starts_with("registry.") &&
                         each.attempts <= most_in_passing && !run.is_from_elsewhere;
    if (!has_failed || !std::ranges::all_of(refused, &sandbox::denial::is_minor))
        std::erase_if(refused, [](const sandbox::denial& each) { return each.is_minor; });
    strings credentials, installs, others, sentences;
    for (const auto& each : refused)
        if (each.is_credential || each.is_install)
            (each.is_credential ? credentials : installs).push_back(each.target);
        else
            others.push_back(detail::in_words(each));
    const auto name = detail::name_of(run);
    if (!credentials.empty())
        sentences.push_back(
            concat(name, " looked for your credentials, and was refused: ", join_some(credentials, 8), '.'));
    if (!others.empty())
        sentences.push_back(concat(sentences.empty() ? name + " was" : "It was also", " refused ",
                                   join_some(others, 4), '.'));
    if (!installs.empty())
        sentences.push_back(
            concat(sentences.empty() ? name : "It", detail::about_install(run, installs.front())));
    if (!credentials.empty())
        sentences.emplace_back("Find out which dependency does that before you run it anywhere else.");
    if (has_failed && credentials.empty() && !seen.emptied.empty())
        sentences.push_back(concat(sentences.empty() ? name : "It", " found ", join_some(seen.emptied),
                                   " empty, since a grant has --hide-env-files. cruft-policy grants shows "
                                   "that grant, and cruft-policy revoke takes the option back."));
    const bool pushes = has_failed && detail::has_script_with(run, "git push");
    if (credentials.empty() && (pushes || (has_failed && detail::has_script_with(run, " publish"))))
        sentences.push_back(concat(sentences.empty() ? name : "It",
                                   " has none of your credentials. If it failed to ",
                                   pushes ? "push" : "publish", ", type that command yourself."));
    advice given{secrets::redactor()(join(sentences, " ")), std::nullopt, !credentials.empty()};
    if (auto offer = detail::offer_for(run, refused);
        credentials.empty() && !pushes && !offer.allowed.empty())
        given.offer = std::move(offer);
    given.lifts_protection = std::ranges::any_of(
        refused, [](const sandbox::denial& each) { return each.is_protected && each.allowed_by; });
    return given;
}

/// As it would be typed in the working directory.
inline std::string command_for(const grant& offer) {
    const auto& whose = offer.whose;
    const auto here = place_of(fs::current_path());
    // A hook runs at the top of the repository, wherever the user is.
    const bool is_elsewhere =
        is_hook(whose.command.value_or("")) ||
        (whose.script && !whose.is_of_every_workspace() ? here.package : here.project) != whose.package();
    strings words{"cruft-policy", "grant"};
    if (is_elsewhere)
        words.insert(words.end(), {"-C", whose.package().native()});
    if (whose.script || whose.command)
        words.insert(words.end(), {whose.script ? "--script" : "--command",
                                   whose.script ? *whose.script : *whose.command});
    if (whose.is_of_every_workspace())
        words.emplace_back("--workspaces");
    for (const auto& each : offer.allowed) {
        words.push_back(concat("--", each.flag().name));
        const bool is_as_stored =
            !each.is_path() ||
            (!each.value.starts_with('~') &&
             whose.project == (is_elsewhere ? whose.package() : fs::current_path()).native());
        if (!each.value.empty())
            words.push_back(is_as_stored ? each.value
                                         : concat(each.path_in(whose.project.value()),
                                                  each.value.ends_with('/') ? "/" : ""));
    }
    if (offer.is_unconfined)
        words.emplace_back("--unconfined");
    return shell_command(words);
}

/// Empty unless the grant is wider than it may seem.
inline std::string warning_on_reach(const grant& given) {
    const auto command = given.whose.command.value_or("");
    return command != "node" && is_managers(command)
               ? concat("A grant to ", command, " holds for every script and command that it runs.")
               : "";
}

/// Whether a grant opens a way out, and leaves the project's `.env` files readable.
inline bool exposes_env_files(const grant& given) {
    return std::ranges::any_of(given.allowed, &allowance::is_way_out) &&
           !includes(given.allowed, allowance{allowance_kind::hide_env_files});
}

inline strings env_files_in(const place& where) {
    strings names;
    if (where.is_project)
        for (const auto& file : sandbox::env_files_of(where.project))
            names.push_back(file.lexically_relative(where.project).native());
    return names;
}

inline void print(const console& err, const advice& given, const place& where) {
    if (given.refusals.empty())
        return;
    err.line("cruft: ", styled{given.is_about_credentials ? tone::bad : tone::warning, given.refusals},
             given.offer ? " To allow that:" : "");
    if (!given.offer)
        return;
    err.line("  ", secrets::redactor()(command_for(*given.offer)));
    if (const auto warning = warning_on_reach(*given.offer); !warning.empty())
        err.line(warning);
    if (given.lifts_protection)
        err.line("Programs outside the sandbox obey what is written there, so grant that only if you "
                 "expected it.");
    if (const auto files = exposes_env_files(*given.offer) ? env_files_in(where) : strings(); !files.empty())
        err.line("Any dependency could then send ", join_some(files), " there. Add --hide-env-files to hide ",
                 files.size() == 1 ? "it." : "them.");
}

} // namespace cruft::locked
