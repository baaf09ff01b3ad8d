#include <cruft/sandbox/client.hpp>
#include <cruft/sandbox/macos.hpp>
#include <cruft/sandbox/plan/file_rules.hpp>
#include <cruft/sandbox/profiles.hpp>

#include <boost/test/unit_test.hpp>

using namespace cruft;
using namespace cruft::sandbox;

namespace {

host linux_with(int abi, bool namespaces = true) {
    return {system::linux_kernel, abi,
            abi == 0 ? std::optional(missing_capability{"no Landlock", "get it"}) : std::nullopt,
            std::nullopt,
            namespaces ? std::nullopt : std::optional(missing_capability{"no namespaces", "get them"})};
}

/// The first letter of each control's level.
std::string levels_of(const policy::control_table& controls) {
    std::string letters;
    for (const auto& state : controls)
        letters += name_of(state.level).front();
    return letters;
}

} // namespace

BOOST_AUTO_TEST_SUITE(sandbox_plans)

BOOST_AUTO_TEST_CASE(every_landlock_abi) {
    constexpr std::array<std::uint64_t, 13> file_rights{
        0, 0x1FFF, 0x3FFF, 0x7FFF, 0x7FFF, 0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF, 0xFFFF};
    for (int abi = 0; abi < static_cast<int>(file_rights.size()); ++abi) {
        for (const bool namespaces : {true, false}) {
            const auto machine = linux_with(abi, namespaces);
            const auto workspace = typical_plan(profile::workspace, machine),
                       strict = typical_plan(profile::linux_strict, machine);
            BOOST_TEST(levels_of(workspace.controls) == (abi == 0 ? "nnnnnnn" : "eeeenne"));
            BOOST_TEST(levels_of(strict.controls) == (abi == 0 ? "nnnnnnn" : "eneeeen"));
            BOOST_TEST(levels_of(controls_of(policy::profile::locked, machine)) ==
                       (abi == 0 ? "nnnnnnnnn" : "aeeeeeeee"));
            BOOST_TEST(workspace.refusal.has_value() == (abi == 0));
            BOOST_TEST(workspace.handled.files == file_rights.at(static_cast<std::size_t>(abi)));
            BOOST_TEST((workspace.handled.network != 0) == (abi >= 4));
            BOOST_TEST(workspace.supervises_signals() == (abi < 6));
            BOOST_TEST((strict.handled.files & landlock::reading) == 0U);
            BOOST_TEST((workspace.uses_namespaces == namespaces && !strict.uses_namespaces));
        }
    }
}

BOOST_AUTO_TEST_CASE(what_each_profile_may_do_with_a_path) {
    struct row {
        profile chosen;
        grants granted;
        const char *path, *rights;
    };
    const std::vector<row> table{
        {profile::workspace, {}, "/p/src/a.js", "rw"},
        {profile::workspace, {}, "/usr/bin/sh", "r-"},
        {profile::workspace, {}, "/home/me/notes", "--"},
        {profile::workspace, {.is_read_only = true}, "/p/src/a.js", "r-"},
        {profile::workspace, {.hidden = {"/p/.env"}}, "/p/.env", "--"},
        {profile::workspace, {.read = {"/data"}}, "/data/a", "r-"},
        {profile::workspace, {.read = {"/data"}}, "/database", "--"},
        {profile::install_script, {}, "/p/node_modules/a/build", "rw"},
        {profile::install_script, {}, "/p/node_modules/b/index.js", "r-"},
        {profile::install_script, {}, "/p/src/a.js", "--"},
        {profile::install_script, {.write = {"/cache"}}, "/cache/a", "rw"},
        {profile::linux_strict, {}, "/home/me/notes", "r-"},
        {profile::linux_strict, {.limits_reads = true}, "/home/me/notes", "--"},
    };
    for (const auto& [chosen, granted, path, rights] : table) {
        const auto made = make_plan(
            {.chosen = chosen, .granted = granted, .project = "/p", .package = "/p/node_modules/a"},
            linux_with(6),
            {.home = "/home/me", .private_folder = "/private", .project_parts = {"/p/node_modules"}});
        const file_rules rules(made, made.readable);
        BOOST_TEST(concat(rules.may_read(path) ? 'r' : '-', rules.may_write(path) ? 'w' : '-') == rights,
                   name_of(chosen) << ' ' << path);
    }
}

BOOST_AUTO_TEST_CASE(a_request_becomes_arguments) {
    request asked{.chosen = profile::workspace, .project = "/p", .refuses_links = true};
    asked.granted.write = {"/a b/"};
    asked.granted.hosts = {host_rule("h.example:8080"), destination::every_public_host()};
    asked.granted.substitutes = {{"/shown", "/real"}};
    BOOST_TEST(join(arguments_for({.sandbox = asked, .timeout = std::chrono::seconds(1)}), " ") ==
               "--quiet --timeout-ms=1000 --sandbox=workspace --project=/p --no-links --allow-write=/a b/ "
               "--allow-host=h.example:8080 --allow-public-hosts --substitute=/shown=/real");
    BOOST_TEST(join(arguments_for({}), " ") == "--quiet");
}

BOOST_AUTO_TEST_CASE(a_refusal_names_the_control_and_the_remedy) {
    const request hiding{profile::workspace, {.hidden = {"/p/.env"}}, "/p"};
    BOOST_TEST(!make_plan(hiding, linux_with(4, false), {.home = "/home/me"}).refusal);
    auto without_landlock = linux_with(4);
    without_landlock.no_landlock = missing_capability{"it is off", "turn it on"};
    const auto refusal = make_plan(hiding, without_landlock, {.home = "/home/me"}).refusal.value();
    BOOST_TEST((contains(refusal, "filesystem-read") && contains(refusal, "turn it on")));
    for (const char* project : {"/home/me", "/home", "/"})
        BOOST_TEST(make_plan({profile::workspace, {}, project}, linux_with(4), {.home = "/home/me"})
                       .refusal.has_value());
    BOOST_TEST(make_plan({profile::install_script, {}, "/a/p", "/a"}, linux_with(4), {.home = "/home/me"})
                   .refusal.has_value());
}

BOOST_AUTO_TEST_CASE(an_install_script_gets_build_settings_and_no_credential) {
    const environment outside(
        {"npm_config_arch=x64", "CC=cc", "npm_config__auth=a", "npm_config_//h/:_authToken=a",
         "NPM_TOKEN=decoy-value", "npm_config_copied=decoy-value", "npm_config_registry=https://u:p@h/",
         "npm_config_cache=/home/me/.npm", "AWS_PROFILE=a", "NPM_KEY=a", "npm_config_unknown=a",
         "npm_config_unknown_switch=true", "MY_SKIP_LIST=a", "X_SKIP_DOWNLOAD=1",
         "npm_config_sharp_binary_host=https://h/", "npm_package_config_db_key=a"});
    BOOST_TEST(join(build_variables(outside), " ") ==
               "npm_config_arch CC npm_config_unknown_switch X_SKIP_DOWNLOAD npm_config_sharp_binary_host");
}

BOOST_AUTO_TEST_CASE(the_profile_and_arguments_for_macos) {
    const auto rules = make_plan({profile::macos_strict, {.write = {"/private/tmp/a \"b\")"}}},
                                 {system::macos}, {environment({"PATH=/bin", "TOKEN=a"})});
    const auto target = behind_sandbox_exec({"/opt/node", {"node", "-e", ""}}, rules);
    BOOST_TEST(levels_of(rules.controls) == "eneeenn");
    BOOST_TEST(join(target.variables.value().entries(), " ") == "PATH=/bin CRUFT_WRAP_SANDBOX=macos-strict");
    BOOST_TEST(join(target.argv, "|") ==
               R"profile(/usr/bin/sandbox-exec|-D|PATH0=/opt/node|-D|PATH1=/private/tmp/a "b")|-p|(version 1)
(deny default)
(deny process-info* nvram*)
(allow file-read* file-map-executable sysctl-read process-fork)
(allow file-write-data (literal "/dev/null"))
(allow file-ioctl (literal "/dev/tty") (regex #"^/dev/ttys[0-9]+$"))
(deny file-ioctl (ioctl-command 2147578994))
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow process-exec (literal (param "PATH0")))
(allow file-write* (subpath (param "PATH1")))|/opt/node|-e|)profile");
    BOOST_TEST(typical_plan(profile::workspace, {system::macos}).refusal.has_value());
}

BOOST_AUTO_TEST_SUITE_END()
