#pragma once

#include <cruft/managers/frozen/grammar.hpp>

namespace cruft::managers::bun {

inline constexpr frozen::grammar grammar{
    .programs = "bun",
    .tool_programs = "bunx",
    .installs = "install i",
    .frozen_installs = "ci",
    .adds = "add a",
    .updates = "update up",
    .removes = "remove rm r uninstall",
    .dedupes = "dedupe",
    .keeps_tree = "prune pm+trust link patch patch-commit",
    .runs_tool = "x",
    .creates = "create c",
    .unguarded = "audit+fix",
    .own_work = "audit completions help info init outdated pm publish unlink upgrade whoami why",
    .installing_work = "init",
    .global_linking = "link",
    .runs_script = "run",
    .runs_code_itself = "test build repl exec check",
    .choosing_options = "--filter -F",
    .spreading_words = "--parallel --sequential --workspaces",
    .unnaming_options = "--parallel --sequential",
    .takes_first_word = true,
    .evaluating_options = "-e --eval -p --print",
    .flags = "--bun -b --watch --hot --smol --if-present --inspect --inspect-brk "
             "--inspect-wait --parallel --sequential --workspaces",
    .valued_options = "--filter -F --registry --ca --cafile --cache-dir --backend --omit --linker "
                      "--cpu --os --libc --concurrent-scripts --network-concurrency "
                      "--minimum-release-age --minimum-release-age-excludes --depth -e --eval --print "
                      "--preload --env-file --elide-lines",
    .valued_tool_options = "-p --package",
    .directory_options = "--cwd",
    .global_options = "--global -g",
    .freezing_options = "--frozen-lockfile",
    .unsaving_options = "--no-save",
    .placing_options = "--registry --ca --cafile --cache-dir --no-cache --backend --omit --linker "
                       "--cpu --os --libc --concurrent-scripts --network-concurrency --ignore-scripts "
                       "--lockfile-only --force -f --offline --prefer-offline --silent --quiet "
                       "--verbose --no-progress --no-summary --no-env-file --production -p",
    .unpacking_options = "--trust",
    .installing_options = "--fix",
    .checking_options = "--dry-run --check",
    .refused_options = "--interactive -i --config -c --env-file --yarn -y --no-verify "
                       "--analyze -a",
};

/// Those of BUN_OPTIONS, which bun puts before its own.
inline strings words_of_options(std::string_view options) {
    strings words;
    const auto blanked = replace_all(replace_all(options, "\t", " "), "\n", " ");
    for (const auto word : split(blanked, ' '))
        if (!word.empty())
            words.push_back(replace_all(replace_all(word, "\"", ""), "'", ""));
    return words;
}

} // namespace cruft::managers::bun
