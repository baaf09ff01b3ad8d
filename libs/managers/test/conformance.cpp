#include <cruft/core/files/atomic_file.hpp>
#include <cruft/manager_traits/traits.hpp>
#include <cruft/managers/detect.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

// What must hold for every manager in `managers::all()`. A new one needs a sample here.
using namespace cruft;

namespace {

struct sample {
    const char* name;
    const packages::manager& reader;
    const char* text;
};

// One project in every format: an alias, a nested second version, a git dependency and a linked folder.
const std::array samples{
    sample{"npm 1", *managers::all()[0], R"({"lockfileVersion": 1, "dependencies": {
  "nick": {"version": "npm:@s/real@1.0.0", "requires": {"leaf": "^2"}, "dependencies": {"leaf": {"version": "2.0.0"}}},
  "leaf": {"version": "1.0.0"}, "cloned": {"version": "github:u/r#abc"}, "linked": {"version": "file:linked"}}})"},
    sample{"npm 4", *managers::all()[0], R"({"lockfileVersion": 4, "packages": {
  "": {"dependencies": {"nick": "npm:@s/real@1", "leaf": "^1", "cloned": "u/r", "linked": "file:linked"}},
  "node_modules/nick": {"name": "@s/real", "version": "1.0.0", "dependencies": {"leaf": "^2"}},
  "node_modules/nick/node_modules/leaf": {"version": "2.0.0"}, "node_modules/leaf": {"version": "1.0.0"},
  "node_modules/cloned": {"version": "1.0.0", "resolved": "git+ssh://git@github.com/u/r.git#abc"},
  "node_modules/linked": {"resolved": "linked", "link": true}, "linked": {}}})"},
    sample{"pnpm 5", *managers::all()[1], R"(lockfileVersion: 5.4
specifiers: {nick: 'npm:@s/real@1', leaf: ^1, cloned: u/r, linked: 'link:linked'}
dependencies: {nick: /@s/real/1.0.0_leaf@2.0.0, leaf: 1.0.0, cloned: github.com/u/r/abc, linked: 'link:linked'}
packages:
  /@s/real/1.0.0_leaf@2.0.0: {resolution: {integrity: x}, dependencies: {leaf: mirror.example/leaf/2.0.0}}
  /leaf/1.0.0: {resolution: {integrity: x}}
  mirror.example/leaf/2.0.0: {resolution: {tarball: 'https://mirror.example/leaf.tgz'}, name: leaf, version: 2.0.0}
  github.com/u/r/abc: {resolution: {tarball: 'https://codeload.github.com/u/r/tar.gz/abc'}, name: cloned, version: 1.0.0}
)"},
    sample{"pnpm 6", *managers::all()[1], R"(lockfileVersion: '6.0'
dependencies:
  nick: {specifier: 'npm:@s/real@1', version: /@s/real@1.0.0(leaf@2.0.0)}
  leaf: {specifier: ^1, version: 1.0.0}
  cloned: {specifier: u/r, version: github.com/u/r/abc}
  linked: {specifier: 'link:linked', version: 'link:linked'}
packages:
  /@s/real@1.0.0(leaf@2.0.0): {resolution: {integrity: x}, dependencies: {leaf: 2.0.0}}
  /leaf@1.0.0: {resolution: {integrity: x}}
  /leaf@2.0.0: {resolution: {integrity: x}}
  github.com/u/r/abc: {resolution: {tarball: 'https://codeload.github.com/u/r/tar.gz/abc'}, name: cloned, version: 1.0.0}
)"},
    sample{"pnpm 9", *managers::all()[1], R"(lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      nick: {specifier: 'npm:@s/real@1', version: '@s/real@1.0.0'}
      leaf: {specifier: ^1, version: 1.0.0}
      cloned: {specifier: u/r, version: 'git+https://h/r.git#abc'}
      linked: {specifier: 'link:linked', version: 'link:linked'}
packages:
  '@s/real@1.0.0': {resolution: {integrity: x}}
  leaf@1.0.0: {resolution: {integrity: x}}
  leaf@2.0.0: {resolution: {integrity: x}}
  cloned@git+https://h/r.git#abc: {resolution: {type: git, repo: 'https://h/r.git', commit: abc}, version: 1.0.0}
snapshots:
  '@s/real@1.0.0': {dependencies: {leaf: 2.0.0}}
)"},
    sample{"yarn classic", *managers::all()[2], R"(# yarn lockfile v1
"nick@npm:@s/real@1":
  version "1.0.0"
  dependencies:
    leaf "^2"

leaf@^1, "leaf@>= 1 < 2":
  version "1.0.0"
leaf@^2:
  version "2.0.0"
cloned@u/r:
  version "1.0.0"
  resolved "https://codeload.github.com/u/r/tar.gz/abc"
"linked@file:linked":
  version "1.0.0"
)"},
    sample{"yarn berry", *managers::all()[3], R"(__metadata: {version: 8}
"app@workspace:.":
  resolution: "app@workspace:."
  dependencies: {nick: "npm:@s/real@1", leaf: "npm:^1", cloned: u/r, linked: "link:linked"}
"nick@npm:@s/real@1": {resolution: "@s/real@npm:1.0.0", dependencies: {leaf: "npm:^2"}}
"leaf@npm:^1, leaf@npm:1": {resolution: "leaf@npm:1.0.0"}
"leaf@npm:^2": {resolution: "leaf@patch:leaf@npm%3A2.0.0#./p.patch::version=2.0.0&hash=1"}
"cloned@u/r": {version: 1.0.0, resolution: "cloned@https://github.com/u/r.git#commit=abc"}
"linked@link:linked::locator=app": {resolution: "linked@link:linked::locator=app"}
)"},
    sample{"bun", *managers::all()[4], R"({"lockfileVersion": 1,
  "workspaces": {"": {"dependencies": {"nick": "npm:@s/real@1", "leaf": "^1", "cloned": "u/r", "linked": "file:linked",},},},
  "packages": {"nick": ["@s/real@1.0.0", "", {"dependencies": {"leaf": "^2"}}, "x"], "leaf": ["leaf@1.0.0", "", {}, "x"],
    "nick/leaf": ["leaf@2.0.0", "", {}, "x"], "cloned": ["cloned@github:u/r#abc", {}, "u-r-abc"], "linked": ["linked@file:linked", {}],}})"},
};

packages::project sample_project() {
    const auto file = parse_json(
        R"({"dependencies": {"nick": "npm:@s/real@1", "leaf": "^1", "cloned": "u/r", "linked": "file:linked"}})",
        "f");
    return {"/app", {{"", packages::read_manifest(file.object())}}};
}

std::string outline(const packages::lockfile& lock, packages::package_id id) {
    strings parts;
    for (const auto& link : lock.packages[id].dependencies) {
        const auto& entry = lock.packages[link.target];
        parts.push_back(concat(entry.origin == packages::source::registry
                                   ? entry.label()
                                   : concat(entry.name, ':', name_of(entry.origin)),
                               outline(lock, link.target)));
    }
    return parts.empty() ? "" : concat('(', join(parts, " "), ')');
}

/// A folder with the newest sample of a manager, and an empty home.
class sample_folder {
public:
    explicit sample_folder(const packages::manager& used_manager) {
        ::setenv("HOME", home_.path().c_str(), 1);
        const auto newest = std::find_if(samples.rbegin(), samples.rend(),
                                         [&](const sample& each) { return &each.reader == &used_manager; });
        BOOST_TEST_REQUIRE((newest != samples.rend()), used_manager.name() << " has no sample");
        write_file(path() / "package.json", "{}");
        write_file(path() / std::string(traits_of(used_manager).lockfiles.front()), newest->text);
    }

    const fs::path& path() const { return folder_.path(); }

    static const manager_traits::traits& traits_of(const packages::manager& used_manager) {
        const auto found =
            std::ranges::find(manager_traits::known(), used_manager.name(), &manager_traits::traits::name);
        BOOST_TEST_REQUIRE((found != manager_traits::known().end()), used_manager.name() << " has no traits");
        return *found;
    }

private:
    temporary_folder home_{"cruft-home"};
    temporary_folder folder_{"cruft-sample"};
};

} // namespace

BOOST_AUTO_TEST_SUITE(every_manager)

BOOST_AUTO_TEST_CASE(it_alone_claims_its_lockfile) {
    for (const auto* used_manager : managers::all()) {
        const sample_folder project(*used_manager);
        const auto found = managers::detect(project.path(), {});
        BOOST_TEST((found.used_manager == used_manager && found.other_lockfiles.empty()),
                   used_manager->name());
        BOOST_TEST(includes(sample_folder::traits_of(*used_manager).lockfiles, found.lockfile.value()));
        BOOST_TEST(used_manager->locking_command().starts_with(used_manager->name()));
        BOOST_TEST(!used_manager->find_lockfile(project.path() / "absent", {}));
    }
}

BOOST_AUTO_TEST_CASE(a_project_chooses_its_registry_and_never_gets_a_secret) {
    ::setenv("DECOY", "decoy", 1);
    for (const auto* used_manager : managers::all()) {
        const sample_folder project(*used_manager);
        write_file(project.path() / ".npmrc", "@a:registry=https://a.example/\n@b:registry=https://b.example/"
                                              "${DECOY}/\n//a.example/:_authToken=${DECOY}\n");
        const auto found = used_manager->registries(project.path());
        BOOST_TEST(found.registry_of("@a/x").value().url == "https://a.example/", used_manager->name());
        BOOST_TEST(!found.registry_of("@b/x").value().may_be_asked, used_manager->name());
        BOOST_TEST(!found.credentials_for("https://a.example/x").authorization, used_manager->name());
    }
}

BOOST_AUTO_TEST_CASE(the_sandbox_protects_where_it_takes_approvals_from) {
    for (const auto* used_manager : managers::all()) {
        const sample_folder project(*used_manager);
        auto described = sample_project();
        described.root = project.path();
        const auto tree = managers::load_graph(described, managers::detect(project.path(), {}));
        const auto policy = used_manager->scripts(project.path(), tree.lock);
        BOOST_TEST(policy->runs(tree, packages::root_id), used_manager->name());
        BOOST_TEST(!policy->listed(tree, 1).is_allowed(), used_manager->name());
        BOOST_TEST(used_manager->project_code(project.path()).empty(), used_manager->name());
        const auto field = policy->entry_for(tree, 1)
                               .value_or(packages::approval_entry{packages::allow_scripts_field()})
                               .field;
        const auto is_this_field = [&](std::string_view name) {
            return before(name, ".*") == join(field.path, ".");
        };
        BOOST_TEST(
            (manager_traits::has<&manager_traits::traits::obeyed_paths>(field.file) ||
             std::ranges::any_of(manager_traits::every<&manager_traits::traits::protected_manifest_fields>(),
                                 is_this_field)),
            used_manager->name());
    }
}

BOOST_AUTO_TEST_CASE(every_format_gives_the_same_tree_however_it_was_saved) {
    for (const auto& [name, reader, text] : samples)
        for (const auto& saved : {std::string(text), "\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n"),
                                  replace_all(replace_all(text, "  ", "    "), "\n", "\n\n")})
            BOOST_TEST(outline(reader.read_lockfile(saved, name, sample_project()), 0) ==
                           "(@s/real@1.0.0(leaf@2.0.0) leaf@1.0.0 cloned:git linked:local)",
                       name);
}

BOOST_AUTO_TEST_CASE(a_damaged_file_is_read_or_refused_by_name) {
    test::dice dice;
    const auto project = sample_project();
    for (const auto& [name, reader, text] : samples) {
        for (int round = 0; round < 1000; ++round) {
            try {
                const auto lock = reader.read_lockfile(dice.damaged(text), "lock", project);
                for (const auto& entry : lock.packages)
                    BOOST_TEST(std::ranges::all_of(entry.dependencies, [&](const packages::edge& link) {
                        return link.target < lock.size();
                    }));
            } catch (const error& problem) {
                BOOST_TEST((problem.kind() == failure::bad_input &&
                            std::string_view(problem.what()).starts_with("lock:")),
                           problem.what());
            }
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()
