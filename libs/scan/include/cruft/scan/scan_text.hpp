#pragma once

#include <cruft/runs/fingerprint.hpp>
#include <cruft/scan/file_result.hpp>
#include <cruft/scan/match_syntax.hpp>
#include <cruft/scan/suppression.hpp>

#include <chrono>

// From a file's text to its findings.
namespace cruft::scan {

namespace detail {

/// In the order of the text. Of two for one category at one place, the earlier rule's stays.
inline void keep_distinct(std::vector<hit>& hits) {
    std::ranges::sort(hits, {}, [](const hit& each) { return std::pair(each.start, each.by); });
    std::map<category, hit> last;
    std::erase_if(hits, [&](const hit& each) {
        const auto [previous, is_first] = last.try_emplace(each.by->kind, each);
        const bool repeats =
            !is_first && (each.by->kind == category::secret ? each.start < previous->second.end
                                                            : each.start == previous->second.start);
        if (!repeats)
            previous->second = each;
        return repeats;
    });
}

inline std::map<std::size_t, position> positions_of(const std::vector<hit>& hits, std::string_view text) {
    std::map<std::size_t, position> positions;
    for (const auto& each : hits)
        positions.insert({{each.start, {}}, {each.end, {}}});
    position_finder finder(text);
    for (auto& [offset, place] : positions)
        place = finder.at(offset);
    return positions;
}

/// Blind to indentation and line ends.
inline std::string essence_of(const hit& found, std::string_view text) {
    auto essence = concat(text.substr(found.start, std::min<std::size_t>(found.end - found.start, 65'536)),
                          found.meaning);
    std::erase_if(essence, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
    return sha256().field(name_of(found.by->kind)).field(essence).hex();
}

} // namespace detail

/// `only_secrets` parses nothing. `gives_up` is asked often while a file is parsed.
inline file_result scan_text(
    const rule_set& set, const std::string& path, std::string_view text, bool only_secrets = false,
    const std::function<bool()>& gives_up = [] { return false; }) {
    file_result result;
    const auto written_in = language_of(path, text);
    auto [hits, need_syntax] = match_text(set, path, text, written_in);
    if (!need_syntax.empty() && !only_secrets) {
        const source_file file{text, written_in.value()};
        const syntax_tree tree(file, gives_up);
        result.has_syntax_errors = tree.has_errors();
        result.is_parsed =
            tree.is_whole() &&
            syntax_matcher(set.words, need_syntax, tree.root(), file.written_in).match(hits, gives_up);
    }
    if (hits.empty())
        return result;
    detail::keep_distinct(hits);
    const auto positions = detail::positions_of(hits, text);
    const suppressions comments(text);
    std::map<std::string, int> repeats;
    for (const auto& each : hits) {
        const auto start = positions.at(each.start), end = positions.at(each.end);
        const auto essence = detail::essence_of(each, text), content = concat(essence, repeats[essence]++);
        const std::string rule_id(facts_of(each.by->kind).rule_id);
        (comments.cover(start.line, rule_id) ? result.suppressed : result.findings)
            .push_back({.fingerprint = runs::fingerprint_of(path, content),
                        .rule_id = rule_id,
                        .kind = each.by->kind,
                        .grade = each.by->grade,
                        .certainty = each.by->certainty,
                        .message = each.by->message,
                        .path = path,
                        .start_line = start.line,
                        .end_line = end.line,
                        .start_column = start.column,
                        .end_column = end.column,
                        .action = each.by->action,
                        .source = "cruft-scan",
                        .content_hash = content});
        if (each.by->kind == category::secret)
            for (const auto line : split(text.substr(each.start, each.end - each.start), '\n'))
                result.secrets.emplace_back(trim(line));
    }
    return result;
}

} // namespace cruft::scan
