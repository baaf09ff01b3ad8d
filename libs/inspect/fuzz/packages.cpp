#include <cruft/core/files/temporary.hpp>
#include <cruft/inspect/running/observations.hpp>
#include <cruft/inspect/sources/release_record.hpp>

#include "support/fuzz.hpp"

/// What a package or its registry gives. The first letter chooses between a manifest, a registry's document,
/// an archive and a run's trace.
void check(std::string_view input) {
    using namespace cruft;
    using namespace cruft::inspect;
    const auto text = input.substr(input.empty() ? 0 : 1);
    if (input.starts_with('m')) {
        static const temporary_folder folder("cruft-fuzz");
        inspect::detail::package_writer writer(folder.path(), "input");
        for (const char* name : {"package.json", "binding.gyp", "a/package.json", "a/index.js"}) {
            writer.begin(name, false);
            writer.write(text);
        }
        for (const auto& each : entry_points_of(writer.files).modules)
            expect(writer.files.paths.contains(each));
    } else if (input.starts_with('a')) {
        const temporary_folder folder("cruft-fuzz");
        unpack(file_with(text), "input", folder.path() / "package");
        expect(entries_of(folder.path()).size() <= 1);
    } else if (input.starts_with('r')) {
        const auto package = read_package_record(parse_json(std::string(text), "input").object(), true);
        for (const auto& chosen : {package.version_for("^1"), package.version_before("1.5.0", now())})
            expect(!chosen || package.releases.contains(*chosen));
    } else {
        examination result;
        const run_places places{"/h", "/p", "/p/node_modules/a", "/s", "/t", "a", std::string(24, 'k')};
        observer seen(places, occasion::install, result);
        seen.take_trace(text);
        seen.take_commands(text);
    }
}
