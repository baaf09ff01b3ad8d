#pragma once

#include <cruft/core/text/base64.hpp>
#include <cruft/managers/frozen/dialect.hpp>

// pnpm builds a git dependency with sh, whatever its `script-shell` is, and so does `rebuild` in pnpm 10.
// Where it runs on Node, shims/pnpm-guard.cjs steps in. Where it is a native program, it loads
// libs/managers/build/shell_guard.cpp.
namespace cruft::managers::pnpm {

inline constexpr std::string_view node_guard_source =
#include <cruft/generated/pnpm-guard.inc>
    ;

/// Empty where libraries are not preloaded.
inline std::string shell_guard() {
#ifdef CRUFT_LINUX
    return from_base64(replace_all(
#include <cruft/generated/shell-guard.inc>
        , "\n", ""));
#else
    return "";
#endif
}

inline void guard_node(environment& variables, const script_hook& hook) {
    variables.set("CRUFT_SCRIPT_SHELL", hook.program.native());
    preload_into_node(variables,
                      frozen::place_guard(hook.private_folder, "pnpm-guard.cjs", node_guard_source));
}

inline void guard_shell(environment& variables, const script_hook& hook) {
    variables.set("CRUFT_SCRIPT_SHELL", hook.program.native());
    if (const auto library = shell_guard(); !library.empty()) {
        const auto others = variables.get("LD_PRELOAD");
        variables.set("LD_PRELOAD",
                      concat(frozen::place_guard(hook.private_folder, "shell-guard.so", library),
                             others ? ":" : "", others.value_or("")));
    }
}

/// Such a program is the manager's own code, or corepack.
inline bool starts_node(const fs::path& program) {
    const auto head = read_head(program, 256);
    return head.starts_with("#!") && trim(before(head, "\n")).ends_with("node");
}

/// A library that cannot be loaded is passed over, so it is tried first.
inline bool can_preload_shell(const fs::path& folder) {
    auto variables = environment::current();
    guard_shell(variables, {process::find_on_path("true").value_or("/bin/true"), folder});
    variables.set(manager_traits::event_variable, "probe");
    return process::collect({"/bin/sh", {"/bin/sh", "-c", "exit 1"}, variables}).ended.succeeded();
}

inline void require_shell_guard(environment& variables, const script_hook& hook, bool loads_libraries) {
    if (!loads_libraries || !can_preload_shell(hook.private_folder))
        throw error(failure::unavailable,
                    "cruft cannot step in before every script that this pnpm runs, since no library can be "
                    "preloaded from ",
                    hook.private_folder.parent_path(),
                    "; name another folder in TMPDIR, or use a pnpm that runs on your Node");
    guard_shell(variables, hook);
}

} // namespace cruft::managers::pnpm
