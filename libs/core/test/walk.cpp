#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/walk.hpp>

#include <boost/test/unit_test.hpp>

using namespace cruft;

BOOST_AUTO_TEST_SUITE(core_walk)

BOOST_AUTO_TEST_CASE(paths_come_in_order_and_no_link_is_followed) {
    const temporary_folder top("cruft-walk");
    for (const char* name : {"a/x", "a.js", "skipped/x", "y", "z"}) {
        make_folders((top.path() / name).parent_path());
        write_file(top.path() / name, "");
    }
    fs::create_symlink("a", top.path() / "link");
    strings seen;
    const auto on_entry = [&](const fs::path& path, entry_kind kind, int) {
        seen.push_back(concat(path.lexically_relative(top.path()), kind == entry_kind::link ? "@" : ""));
        if (path.filename() == "y")
            return next_step::stop;
        return path.filename() == "skipped" ? next_step::skip : next_step::enter;
    };
    BOOST_TEST(!walk_tree(
        top.path(), {.on_entry = on_entry, .on_leave = [&](const fs::path&) { seen.emplace_back("up"); }}));
    BOOST_TEST(join(seen, " ") == "a.js a a/x up link@ skipped y");
}

BOOST_AUTO_TEST_CASE(what_lies_too_deep_is_not_taken_for_empty) {
    const temporary_folder top("cruft-walk");
    make_folders(top.path() / join(strings(max_walk_depth, "d"), "/"));
    BOOST_CHECK_THROW(
        walk_tree(top.path(),
                  {[](const fs::path&, entry_kind, int) { return next_step::enter; }, fail_on_unreadable}),
        error);
}

BOOST_AUTO_TEST_SUITE_END()
