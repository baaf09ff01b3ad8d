#include "schema.hpp"

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/json/project_style.hpp>
#include <cruft/runs/options.hpp>
#include <cruft/runs/run.hpp>

namespace {

using namespace cruft;

constexpr cruft::option force_option{"force", "", "Overwrite the settings that are there"};

int initialise(const invocation& call) {
    const auto settings = fs::current_path() / runs::config_name,
               schema = settings.parent_path() / "config.schema.json";
    for (const auto& path : {settings.parent_path(), settings, schema})
        if (is_link(path))
            throw error(failure::bad_input, path, " is a link, and could lead anywhere");
    if (status_of(settings) && !call.args.has(force_option))
        throw error(failure::bad_input, settings, " exists already; --force overwrites it");
    const bool dry_run = call.args.has(dry_run_option);
    if (!dry_run) {
        make_folders(settings.parent_path());
        write_file(schema, json_in_style_of_project(init::settings_schema(), schema));
        write_file(settings, json_in_style_of_project(init::default_settings(), settings));
    }
    if (call.wants_json()) {
        call.print_fields([&](auto field) {
            field("dry_run", dry_run);
            field("files", std::vector{settings, schema});
        });
        return 0;
    }
    call.out.line(dry_run ? "Would write " : "Wrote ", settings, " and its schema.");
    const runs::config defaults;
    runs::config::each_setting(
        defaults, [&](std::string_view name, const auto& value, std::string_view help) {
            if (!call.args.has(runs::quiet_option))
                call.out.line("  ", padded(name, 24), help,
                              styled{tone::faint, concat(" (", json::serialize(to_json(value)), ')')});
        });
    return 0;
}

} // namespace

int main(int argc, char** argv) {
    return tool("cruft-init",
                {{"",
                  "",
                  "Write .cruft/config.json with safe defaults, and its schema, and explain each setting.",
                  {force_option, dry_run_option, directory_option, runs::quiet_option, verbose_option,
                   json_option},
                  {"cruft-init", "cruft-init -C my-app --force"},
                  initialise}},
                runs::exit_code_for)
        .main(argc, argv);
}
