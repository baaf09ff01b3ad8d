#include <cruft/core/files/temporary.hpp>
#include <cruft/managers/bun/settings.hpp>
#include <cruft/managers/commands.hpp>
#include <cruft/managers/obeyed_files.hpp>
#include <cruft/managers/yarn_berry/settings.hpp>
#include <cruft/managers/yarn_classic/settings.hpp>

#include "support/fuzz.hpp"

/// The first word is a manager with its command line, or the name of a file of settings with its text.
void check(std::string_view input) {
    using namespace cruft;
    using namespace cruft::managers;
    const std::string name(before(input, " ")), text(after(input, " "));
    if (!is_one_of(name, {".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "pnpm-workspace.yaml",
                          "package.json"})) {
        const auto words = split(text, ' ');
        purpose_of(name, {words.begin(), words.end()});
        is_install_by_corepack({words.begin(), words.end()});
        return;
    }
    const temporary_folder folder("cruft-fuzz");
    fs::create_symlink(file_with(text), folder.path() / name);
    obeyed_files(folder.path());
    npm::parse_npmrc(text);
    yarn_classic::yarn_paths_in(folder.path());
    registry_settings found;
    yarn_berry::add_registries(folder.path(), false, found);
    bun::add_registries(folder.path() / "bunfig.toml", false, found);
}
