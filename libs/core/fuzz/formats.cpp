#include <cruft/core/formats/toml_reader.hpp>
#include <cruft/core/formats/yaml_edit.hpp>
#include <cruft/core/json/edit.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/core/text/url.hpp>

#include "support/fuzz.hpp"

/// The first letter chooses the format. What an edit gives must be readable, and have the addition.
void check(std::string_view input) {
    using namespace cruft;
    const std::string text(input.substr(input.empty() ? 0 : 1));
    if (input.starts_with('j')) {
        parse_json(text, "file").object();
        json_editor editor(text);
        editor.set({"a", "b"}, true);
        expect_no_error([&] { expect(parse_json(editor.text(), "file").object()["a"]["b"].is_true()); });
    } else if (input.starts_with('y')) {
        const auto edited = add_to_yaml(text, "file", "a", yaml_collection::map_to_true, {"b"});
        expect_no_error([&] { expect(first_document(parse_yaml(edited, "file"))["a"]["b"].is_true()); });
    } else if (input.starts_with('t')) {
        read_toml_or_empty(file_with(text));
    } else {
        split_url(text).server();
        percent_decoded(text);
        parse_json(text, "file", json_dialect::with_comments);
    }
}
