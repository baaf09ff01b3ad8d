#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/core/formats/document.hpp>
#include <cruft/core/separate_compilation.hpp>

namespace cruft {

/// JavaScript's strings may hold half of a surrogate pair, as when an emoji was cut, and Boost.JSON's may
/// not. Each such escape becomes that of U+FFFD, which is as long.
inline std::string without_lone_surrogates(std::string text) {
    constexpr std::size_t escape_size = 6;
    const auto is_surrogate_at = [&](std::size_t at, std::string_view third_digits) {
        return at + escape_size <= text.size() && text[at] == '\\' && text[at + 1] == 'u' &&
               (text[at + 2] == 'd' || text[at + 2] == 'D') && includes(third_digits, text[at + 3]);
    };
    for (auto at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2)) {
        if (is_surrogate_at(at, "89abAB") && is_surrogate_at(at + escape_size, "cdefCDEF"))
            at += escape_size;
        else if (is_surrogate_at(at, "89abcdefABCDEF") && is_made_of(text.substr(at + 4, 2), ""))
            text.replace(at + 2, 4, "fffd");
    }
    return text;
}

enum class json_dialect { strict, with_comments };

/// `name` is what errors call the text. A BOM is skipped.
CRUFT_DECL document parse_json(std::string text, std::string name,
                               json_dialect dialect = json_dialect::strict);

inline document read_json(const fs::path& path) {
    return parse_json(read_file(path), path.native());
}

inline document read_named_json(const std::string& name) {
    return parse_json(read_named(name), name == "-" ? "standard input" : name);
}

/// A file that is missing is an empty object.
inline document read_json_or_empty(const fs::path& path) {
    return parse_json(read_if_present(path).value_or("{}"), path.native());
}

inline std::optional<document> read_json_if_present(const fs::path& path) {
    auto text = read_if_present(path);
    return text ? std::optional(parse_json(std::move(*text), path.native())) : std::nullopt;
}

} // namespace cruft

#ifndef CRUFT_SEPARATE_COMPILATION
#include <cruft/core/json/impl/read.hpp>
#endif
