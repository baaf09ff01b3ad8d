#pragma once

#include <cruft/managers/frozen/grammar.hpp>

namespace cruft::managers::pnpm {

inline constexpr frozen::grammar grammar{
    .programs = "pnpm pn pnpm.cjs pnpm.mjs pnpm.js",
    .tool_programs = "pnpx pnx pnpx.cjs pnpx.mjs pnpx.js",
    .installs = "install i",
    .frozen_installs = "ci clean-install ic install-clean",
    .testing_installs = "install-test it",
    .adds = "add",
    .updates = "update up upgrade",
    .removes = "remove rm uninstall un uni",
    .dedupes = "dedupe",
    .keeps_tree = "rebuild rb prune fetch approve-builds approve permissions+approve link ln "
                  "unlink dislink patch patch-commit patch-remove edit pipeline deploy",
    .runs_tool = "dlx",
    .creates = "create",
    .own_work = "access adduser audit bin bugs c cache cat-file cat-index catalog completion "
                "config deprecate dist-tag dist-tags docs doctor env find find-hash fund get "
                "help home ignored-builds import info init la licenses list ll login logout ls "
                "outdated owner pack peers permissions ping pkg prefix profile publish "
                "repo root runtime s sbom se search self-update set setup show stage star stars "
                "store team token undeprecate unpublish unstar v version view whoami why",
    .fetching_work = "import store",
    .deploys = "deploy",
    .global_linking = "link ln unlink dislink",
    .runs_script = "run run-script",
    .runs_command = "exec",
    .choosing_options = "--filter -F",
    .spreading_words = "--filter-prod -r --recursive -w --workspace-root --parallel recursive multi m",
    .root_options = "-w --workspace-root",
    .names_of_test = "t tst",
    .prefixes = "recursive multi m pm",
    .running_other_verbs = "with",
    .flags = "-w --workspace-root -s --parallel --stream --if-present -y --yes --color "
             "--use-stderr --aggregate-output --include-workspace-root --fail-if-no-match "
             "--sequential --reverse",
    .valued_options = "--filter -F --filter-prod --registry --store-dir --state-dir --reporter "
                      "--loglevel --cpu --os --libc --node-linker --depth --save-prefix "
                      "--save-catalog-name --network-concurrency --child-concurrency "
                      "--workspace-concurrency --package-import-method --fetch-timeout --https-proxy "
                      "--http-proxy --no-proxy --npmrc-auth-file --user-agent --env-file "
                      "--allow-build --package --global-dir --global-bin-dir --resume-from "
                      "--edit-dir --patches-dir",
    .directory_options = "--dir -C --prefix",
    .global_options = "--global -g",
    .freezing_options = "--frozen-lockfile",
    .unfreezing_options = "--no-frozen-lockfile",
    .resolving_options = "--fix-lockfile --update-checksums --auto-dedupe --no-prefer-frozen-lockfile "
                         "--allow-build",
    .placing_options = "--filter -F --filter-prod --recursive -r --registry --store-dir --state-dir "
                       "--reporter --silent --loglevel --cpu --os --libc --node-linker "
                       "--ignore-scripts --lockfile-only --offline --prefer-offline --force "
                       "--no-optional --shamefully-hoist --package-import-method --https-proxy "
                       "--http-proxy --no-proxy --npmrc-auth-file",
    .installing_options = "--fix",
    .checking_options = "--dry-run --check --resolution-only",
    .building_options = "--allow-build",
    .refused_options = "--interactive -i --location --config.global --config --no-lockfile --lockfile-dir "
                       "--modules-dir --virtual-store-dir --ignore-workspace --workspace-packages "
                       "--pnpmfile --global-pnpmfile --merge-git-branch-lockfiles "
                       "--global-dir",
};

} // namespace cruft::managers::pnpm
