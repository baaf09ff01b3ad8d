#pragma once

#include <cruft/core/file_position.hpp>
#include <cruft/core/json/record.hpp>

// One thing that a release can do, or was seen to do. Reading and running both give these, and compare.hpp
// decides which of them deserve a stop.
namespace cruft::inspect {

/// Results are kept under this number. Raise it with any change to what reading or running finds.
inline constexpr int rules_version = 1;

/// The broad kinds. A release that had one already may go on using it in new ways.
enum class ability {
    network,
    processes,
    credentials,
    environment,
    files,
    built_code,
    native_code,
    patches,
    install
};

enum class action {
    uses_network,
    names_host,
    dials,
    listens,
    leaks,
    sends_environment,
    sends_secret,
    sends_identity,
    uses_processes,
    starts,
    starts_detached,
    opens_shell,
    names_credential,
    reads_credential,
    gathers_credentials,
    reads_environment,
    packs_environment,
    reads_secret_variable,
    writes,
    deletes,
    leaves_archive,
    builds_code,
    runs_decoded_code,
    runs_fetched_code,
    hides_text,
    is_obfuscated,
    has_native_file,
    patches,
    redirects_requests,
    has_install_script,
    has_remote_dependency,
    floods,
    hangs
};

constexpr auto names_of(action) {
    return name_list("uses-network", "names-host", "dials", "listens", "leaks", "sends-environment",
                     "sends-secret", "sends-identity", "uses-processes", "starts", "starts-detached",
                     "opens-shell", "names-credential", "reads-credential", "gathers-credentials",
                     "reads-environment", "packs-environment", "reads-secret-variable", "writes", "deletes",
                     "leaves-archive", "builds-code", "runs-decoded-code", "runs-fetched-code", "hides-text",
                     "is-obfuscated", "has-native-file", "patches", "redirects-requests",
                     "has-install-script", "has-remote-dependency", "floods", "hangs");
}

struct action_facts {
    ability needs;
    std::string_view phrase; ///< `{}` stands for the target.
};

constexpr action_facts facts_of(action which) {
    using enum ability;
    constexpr auto all =
        std::to_array<action_facts>({{network, "uses the network"},
                                     {network, "connects to {}"},
                                     {network, "dials {}"},
                                     {network, "listens for connections"},
                                     {network, "sends out {}"},
                                     {environment, "takes the whole environment beside a request"},
                                     {network, "takes {} beside a request to a fixed host"},
                                     {network, "takes this machine's name beside a request to {}"},
                                     {processes, "starts programs"},
                                     {processes, "starts {}"},
                                     {processes, "leaves {} running in the background"},
                                     {processes, "starts a shell beside a connection"},
                                     {credentials, "names {}"},
                                     {credentials, "reads {}"},
                                     {credentials, "gathers credentials: {}"},
                                     {environment, "reads the whole environment"},
                                     {environment, "turns the whole environment into text"},
                                     {environment, "reads the variable {}"},
                                     {files, "writes {}"},
                                     {files, "deletes {}"},
                                     {files, "has an entry that would leave its folder: {}"},
                                     {built_code, "runs code that it builds"},
                                     {built_code, "runs code that it decodes"},
                                     {built_code, "runs code beside a request"},
                                     {built_code, "hides {} in an encoding"},
                                     {built_code, "has {}"},
                                     {native_code, "has native code"},
                                     {patches, "replaces {}"},
                                     {patches, "replaces {} beside a fixed address"},
                                     {install, "has the install script {}"},
                                     {install, "depends on {}, which is in no registry"},
                                     {processes, "prints without end"},
                                     {processes, "never finishes"}});
    static_assert(all.size() == names_of(action{}).size());
    return all.at(static_cast<std::size_t>(which));
}

/// What runs the code. `elsewhere` is a file that no entry point is known to load.
enum class occasion { install, import, command, elsewhere };

constexpr auto names_of(occasion) {
    return name_list("install", "import", "command", "elsewhere");
}

/// When a behaviour that the earlier release lacked deserves a stop. Honest packages do much that would be
/// alarming as a change, so without an earlier release only `always` counts.
enum class alarm {
    never,
    if_ability_is_new, ///< The earlier release had nothing of that ability.
    if_new,
    always
};

constexpr auto names_of(alarm) {
    return name_list("never", "if-ability-is-new", "if-new", "always");
}

struct behaviour {
    action what{};
    std::string target{};
    alarm level = alarm::never;
    occasion when = occasion::elsewhere;
    bool was_observed = false; ///< In a run. Otherwise it was read in the code.
    file_position where{};     ///< In the package, or for a dependency's file below `node_modules`.
    std::string call{};        ///< The call or command, where one was observed.

    ability needs() const { return facts_of(what).needs; }
    bool is_like(const behaviour& other) const { return what == other.what && target == other.target; }

    static void fields(auto& self, auto field) {
        field("action", self.what);
        field("target", self.target);
        field("alarm", self.level);
        field("on", self.when);
        field("observed", self.was_observed);
        field("location", self.where);
        field("call", self.call);
    }
};

using behaviours = std::vector<behaviour>;

/// Keeps one of each kind and target: the most alarming, and of those the one that runs soonest.
inline void add_behaviour(behaviours& all, behaviour next) {
    constexpr std::size_t longest_text = 200, most = 200;
    for (auto* text : {&next.target, &next.call})
        *text = valid_utf8(text->substr(0, longest_text));
    const auto old = std::ranges::find_if(all, [&](const behaviour& each) {
        return each.is_like(next) && each.was_observed == next.was_observed &&
               (!next.was_observed || each.when == next.when);
    });
    const auto is_as_grave = [&](const behaviour& each) { return each.level == next.level; };
    if (old == all.end() && static_cast<std::size_t>(std::ranges::count_if(all, is_as_grave)) < most)
        all.push_back(std::move(next));
    else if (old != all.end() &&
             (next.level > old->level || (next.level == old->level && next.when < old->when)))
        *old = std::move(next);
}

/// What reading or running one release has given.
struct examination {
    behaviours found{};
    strings gaps{};  ///< What could not be examined.
    strings notes{}; ///< What a reader should know, such as an entry point that throws.

    static void fields(auto& self, auto field) {
        field("behaviours", self.found);
        field("gaps", self.gaps);
        field("notes", self.notes);
    }
};

/// As in "on import, reads ~/.aws/credentials (index.js:3)".
inline std::string describe(const behaviour& found) {
    constexpr auto occasions = name_list("at install, ", "on import, ", "as a command, ", "");
    const auto& [path, line] = found.where;
    auto place = line != 0 ? concat(path, ':', line) : path;
    if (!found.call.empty())
        place = concat(found.call, place.empty() ? "" : " at ", place);
    return concat(found.was_observed ? occasions.at(static_cast<std::size_t>(found.when)) : "its code ",
                  replace_all(facts_of(found.what).phrase, "{}", found.target),
                  place.empty() ? "" : concat(" (", place, ')'));
}

} // namespace cruft::inspect
