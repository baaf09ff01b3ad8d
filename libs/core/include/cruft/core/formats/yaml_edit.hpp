#pragma once

#include <cruft/core/formats/yaml_reader.hpp>
#include <cruft/core/json/write.hpp>

// Adding to a list or a map at the top of a YAML file, and leaving its comments and layout alone. Read
// `add_to_yaml` first.
namespace cruft {

enum class yaml_collection { list, map_to_true };

namespace detail {

inline document_node::range children_of(const document_node& collection, yaml_collection kind) {
    return kind == yaml_collection::list ? collection.elements() : collection.members();
}

inline bool yaml_has(const document_node& collection, yaml_collection kind, const strings& names) {
    std::set<std::string_view> present;
    if (kind == yaml_collection::list && collection.is(node_kind::array))
        for (const document_node element : collection.elements())
            present.insert(element.text_if_string());
    if (kind == yaml_collection::map_to_true && collection.is(node_kind::object))
        for (const document_node member : collection.members())
            if (member.is_true())
                present.insert(member.key());
    return std::ranges::all_of(names, [&](const std::string& name) { return present.contains(name); });
}

/// YAML reads JSON's strings.
inline std::string yaml_item(const std::string& name, yaml_collection kind) {
    return json::serialize(json::string_view(name)) + (kind == yaml_collection::map_to_true ? ": true" : "");
}

class yaml_lines {
public:
    explicit yaml_lines(const std::string& text) : ending_(contains(text, "\r\n") ? "\r" : "") {
        for (const auto line : split(text, '\n'))
            lines_.emplace_back(line);
        if (!lines_.back().empty()) {
            lines_.back() += ending_;
            lines_.emplace_back();
        }
    }

    std::string text() const { return join(lines_, "\n"); }

    /// Gives the number of its line.
    std::size_t append_key(std::string_view key) {
        lines_.insert(lines_.end() - 1, concat(key, ':', ending_));
        return lines_.size() - 1;
    }

    /// Gives false unless the value of the key on that line is written in brackets.
    bool add_to_flow(std::size_t key_line, const strings& items, bool is_empty) {
        auto& line = lines_.at(key_line - 1);
        const auto bracket = before(line, " #").find_first_of("[{");
        if (bracket != std::string::npos)
            line.insert(bracket + 1, join(items, ", ") + (is_empty ? "" : ", "));
        return bracket != std::string::npos;
    }

    std::string indent_of(std::size_t line) const {
        return std::string(lines_.at(line - 1).find_first_not_of(' '), ' ');
    }

    void erase(std::size_t line) { lines_.erase(lines_.begin() + static_cast<std::ptrdiff_t>(line) - 1); }

    void insert_after(std::size_t line, std::string_view lead, strings items) {
        for (auto& item : items)
            item = concat(lead, item, ending_);
        lines_.insert(lines_.begin() + static_cast<std::ptrdiff_t>(line), items.begin(), items.end());
    }

private:
    std::string ending_;
    strings lines_;
};

inline std::string with_yaml_items(const std::string& text, const document_node& root, const std::string& key,
                                   yaml_collection kind, const std::set<std::string>& names) {
    const document_node collection = root[key];
    std::vector<document_node> children;
    for (const document_node child : children_of(collection, kind))
        children.push_back(child);
    strings items;
    for (const auto& name : names)
        items.push_back(yaml_item(name, kind));
    yaml_lines lines(text);
    const auto key_line = collection.key().empty() ? lines.append_key(key) : collection.line();
    if (lines.add_to_flow(key_line, items, children.empty()))
        return lines.text();
    const auto indent = children.empty() ? "  " : lines.indent_of(children.front().line());
    for (auto child = children.rbegin(); child != children.rend(); ++child)
        if (names.contains(std::string(child->key())))
            lines.erase(child->line());
    lines.insert_after(key_line, indent + (kind == yaml_collection::list ? "- " : ""), items);
    return lines.text();
}

} // namespace detail

/// The text with those names in the collection under `key`, which is made if it is missing. The result is
/// read again, so a layout that cannot be edited gives an error and never a damaged file. `file` is for
/// messages.
inline std::string add_to_yaml(const std::string& text, const std::string& file, const std::string& key,
                               yaml_collection kind, const strings& names) {
    const auto stream = parse_yaml(text, file);
    const document_node root = first_document(stream);
    std::set<std::string> absent(names.begin(), names.end());
    for (const document_node child : detail::children_of(root[key], kind))
        if (kind == yaml_collection::list || child.is_true())
            absent.erase(std::string(kind == yaml_collection::list ? child.text() : child.key()));
    if (absent.empty())
        return text;
    auto edited = detail::with_yaml_items(text, root, key, kind, absent);
    bool is_sound = false;
    try {
        const auto result = parse_yaml(edited, file);
        const document_node collection = first_document(result)[key];
        is_sound = detail::yaml_has(collection, kind, names) &&
                   (kind == yaml_collection::list || repeated_members(collection).empty());
    } catch (const error&) {
        is_sound = false;
    }
    if (!is_sound)
        root[key].reject("\"", key, "\" is written in a way that cruft cannot add to; add this yourself: ",
                         detail::yaml_item(*absent.begin(), kind));
    return edited;
}

} // namespace cruft
