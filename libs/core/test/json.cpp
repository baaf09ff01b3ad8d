#include <cruft/core/json/edit.hpp>
#include <cruft/core/json/read.hpp>

#include "support/failure.hpp"
#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

namespace {

std::string random_key(test::dice& dice) {
    return dice.text({"a", "b", "\"", "\\", "}", ",", "\n", "é"}, 2);
}

json::value random_value(test::dice& dice, int depth, bool as_object = false) {
    if (!as_object && (depth == 0 || dice.below(3) == 0))
        return json::array{random_key(dice), 12, true, nullptr}[dice.below(4)];
    json::object object;
    json::array array;
    for (auto count = dice.below(4); count > 0; --count) {
        array.push_back(random_value(dice, depth - 1));
        object[random_key(dice)] = array.back();
    }
    return as_object || dice.below(2) == 0 ? json::value(object) : json::value(array);
}

json::value rebuilt(const document_node& value) {
    if (value.is(node_kind::object)) {
        json::object object;
        for (const document_node member : value.members())
            object[member.key()] = rebuilt(member);
        return object;
    }
    if (value.is(node_kind::array)) {
        json::array array;
        for (const document_node element : value.elements())
            array.push_back(rebuilt(element));
        return array;
    }
    if (value.is(node_kind::boolean))
        return value.is_true();
    return !value                        ? json::value()
           : value.is(node_kind::number) ? json::parse(value.text())
                                         : json::value(value.text());
}

} // namespace

BOOST_AUTO_TEST_SUITE(json_text)

BOOST_AUTO_TEST_CASE(what_is_written_is_read_back) {
    test::dice dice;
    for (int round = 0; round < 500; ++round) {
        const auto value = random_value(dice, 4);
        BOOST_TEST(rebuilt(parse_json(indented_json(value), "f").root()) == value);
        BOOST_TEST(rebuilt(parse_json("\xEF\xBB\xBF" + json_line(value), "f").root()) == value);
    }
}

BOOST_AUTO_TEST_CASE(values_know_their_lines_and_the_last_duplicate_wins) {
    const auto file = parse_json("{\r\n\"a\": 1,\r\n\r\n\"b\\n\": {\n\"c\": []},\n\"a\": 2}", "f");
    BOOST_TEST(file.root()["a"].text() == "2");
    BOOST_TEST(file.root()["b\n"].line() == 4U);
    BOOST_TEST(test::failure_of([&] { file.root()["b\n"]["c"].text(); }) ==
               "f:5: \"c\" must be a string, not an array");
    BOOST_TEST(test::failure_of([] { parse_json("{}\n\nx", "f"); }).starts_with("f:3: not valid JSON"));
}

BOOST_AUTO_TEST_CASE(bytes_are_written_as_valid_utf8) {
    BOOST_TEST(json_line(json::array{"a\xFF"}) == "[\"a\xEF\xBF\xBD\"]\n");
}

BOOST_AUTO_TEST_CASE(an_edit_changes_its_member_and_no_other) {
    test::dice dice;
    for (int round = 0; round < 1000; ++round) {
        auto value = random_value(dice, 3, true);
        json_editor editor(replace_all(round % 2 == 0 ? indented_json(value) : json_line(value), "\n",
                                       dice.pick({"\n", "\r\n"})));
        const strings path{random_key(dice), random_key(dice)};
        const auto inserted = random_value(dice, 2);
        editor.set(path, inserted);
        auto& outer = value.as_object()[path[0]];
        (outer.is_object() ? outer.as_object() : outer.emplace_object())[path[1]] = inserted;
        BOOST_TEST(json::parse(editor.text()) == value);
    }
}

BOOST_AUTO_TEST_SUITE_END()
