#pragma once

#include <cruft/managers/frozen/grammar.hpp>

namespace cruft::managers::yarn_berry {

inline constexpr frozen::grammar grammar{
    .programs = "yarn yarnpkg yarn.js yarnpkg.js",
    .installs = "install",
    .adds = "add",
    .updates = "up link unlink set+resolution",
    .removes = "remove",
    .dedupes = "dedupe",
    .keeps_tree = "rebuild workspaces+focus unplug patch-commit version",
    .runs_tool = "dlx",
    .creates = "create",
    .unguarded = "upgrade-interactive search",
    .own_work = "bin cache config explain help info init npm pack patch plugin set stage why",
    .unguarded_with_operands = "init",
    .resolved_by_guard = "link unlink resolution",
    .patches_folder = ".yarn/patches",
    .runs_script = "run",
    .runs_command = "exec",
    .runs_code_itself = "node workspaces",
    .spreading_words = "-T --top-level -B --binaries-only",
    .unnaming_options = "-T --top-level -B --binaries-only",
    .installs_without_verb = true,
    .takes_leading_folder = true,
    .named_prefixes = "workspace",
    .running_other_verbs = "workspaces",
    .repeated_own_work = "npm",
    .repeating_flags = "-A --all -R --recursive -W --worktree -p --parallel -i --interlaced -t --topological "
                       "--topological-dev --no-private -v --verbose --since",
    .valued_repeating_options = "--from --include --exclude -j --jobs",
    .flags = "--silent --offline --non-interactive --verbose --ignore-engines",
    .valued_options = "--mode --strategy -s",
    .valued_tool_options = "-p --package",
    .directory_options = "--cwd",
    .freezing_options = "--immutable --frozen-lockfile",
    .unfreezing_options = "--no-immutable",
    .resolving_options = "--refresh-lockfile",
    .placing_options = "--mode --json",
    .installing_options = "--install-if-needed",
    .checking_options = "--check -c",
    .refused_options = "--interactive -i --install-if-needed",
};

} // namespace cruft::managers::yarn_berry
