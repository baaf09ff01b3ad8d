#pragma once

#include <cruft/managers/frozen/grammar.hpp>

namespace cruft::managers::yarn_classic {

inline constexpr frozen::grammar grammar{
    .programs = "yarn yarnpkg yarn.js yarnpkg.js",
    .installs = "install",
    .adds = "add",
    .updates = "upgrade",
    .removes = "remove",
    .keeps_tree = "unplug",
    .creates = "create",
    .unguarded = "upgrade-interactive upgradeInteractive",
    .own_work = "access audit autoclean bin cache check config dir help import info init "
                "licenses link list login logout ls outdated owner pack policies publish tag "
                "team unlink version versions why",
    .runs_script = "run",
    .runs_command = "exec",
    .runs_code_itself = "node workspaces",
    .installs_without_verb = true,
    .named_prefixes = "workspace",
    .global_prefixes = "global",
    .flags = "--json --offline -W --ignore-workspace-root-check",
    .valued_options = "--registry --cache-folder --preferred-cache-folder --mutex --network-timeout "
                      "--network-concurrency --proxy --https-proxy --scope -S --pattern -P --prefix "
                      "--global-folder --link-folder --modules-folder --use-yarnrc --otp",
    .optionally_valued = "--prod --production --emoji --scripts-prepend-node-path",
    .directory_options = "--cwd",
    .freezing_options = "--frozen-lockfile",
    .unsaving_options = "--pure-lockfile",
    .placing_options = "--registry --cache-folder --preferred-cache-folder --mutex --network-timeout "
                       "--network-concurrency --proxy --https-proxy --ignore-scripts --ignore-engines "
                       "--ignore-optional --ignore-platform --offline --prefer-offline --silent -s "
                       "--verbose --no-progress --non-interactive --no-bin-links --force --production "
                       "--prod",
    .refused_options = "--no-lockfile --modules-folder --use-yarnrc --no-default-rc --flat --focus "
                       "--pnp --enable-pnp --update-checksums",
};

} // namespace cruft::managers::yarn_classic
