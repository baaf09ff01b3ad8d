#pragma once

#include <cruft/core/json/read.hpp>
#include <cruft/core/json/write.hpp>

#include <boost/json/parse.hpp>

#include <span>

namespace cruft {

/// A value that was read, to be written again. Of members with one name the last counts.
inline json::value copy_of(const document_node& value) {
    switch (value.kind()) {
    case node_kind::null:
        return nullptr;
    case node_kind::boolean:
        return value.is_true();
    case node_kind::number:
        return json::parse(value.text());
    case node_kind::string:
        return json::string(value.text());
    case node_kind::array: {
        json::array elements;
        for (const document_node element : value.elements())
            elements.push_back(copy_of(element));
        return elements;
    }
    case node_kind::object:
        break;
    }
    json::object members;
    for (const document_node member : value.members())
        members[member.key()] = copy_of(member);
    return members;
}

/// Sets and removes members in the text of a JSON object and leaves every other byte alone.
/// The text must have been parsed before: nothing here checks it.
class json_editor {
public:
    /// Managers and Prettier give each element of a list its own line in a package.json, and only there.
    enum class lists { spread, short_on_one_line };

    explicit json_editor(std::string text, lists layout = lists::spread)
        : text_(std::move(text)), newline_(contains(text_, "\r\n") ? "\r\n" : "\n"), layout_(layout) {
        const auto members = members_of(root());
        if (!members.empty())
            indent_unit_ = indent_before(members.front().key_at);
    }

    const std::string& text() const { return text_; }

    /// Creates the objects on the way to it as needed.
    void set(const strings& path, const json::value& value) { set_in(root(), path, value, 1); }

    /// Sets many members of the object at that path in one pass.
    void set_members(const strings& path, const json::object& values) {
        const auto object = find_object(path);
        const auto members = object ? members_of(*object) : std::vector<member>();
        if (members.empty())
            return values.empty() ? void() : set(path, values);
        const auto depth = path.size() + 1;
        std::map<std::string_view, std::size_t> last_of;
        for (const auto& each : members)
            last_of[each.key] = each.key_at;
        std::string added;
        for (const auto& each : values)
            if (!last_of.contains(each.key()))
                added +=
                    concat(',', gap_before(members.back()), render_member(each.key(), each.value(), depth));
        std::string edited;
        std::size_t copied = 0;
        for (const auto& each : members) {
            if (const auto* value = values.if_contains(each.key);
                value != nullptr && last_of[each.key] == each.key_at) {
                edited +=
                    text_.substr(copied, each.value_at - copied) + render_value_of(each.key, *value, depth);
                copied = each.end;
            }
        }
        const auto end = members.back().end;
        text_ = concat(edited, text_.substr(copied, end - copied), added, text_.substr(end));
    }

    /// Removes every member at that path, and the objects that this leaves empty.
    void erase(const strings& path) {
        while (erase_in(root(), path)) {
        }
    }

private:
    struct member {
        std::string key;
        std::size_t key_at;
        std::size_t value_at;
        std::size_t end;
    };

    std::size_t root() const { return text_.find('{'); }
    std::size_t skip_blanks(std::size_t at) const { return text_.find_first_not_of(" \t\r\n", at); }

    std::size_t end_of_string(std::size_t at) const {
        for (++at; text_.at(at) != '"'; ++at)
            at += text_[at] == '\\' ? 1U : 0U;
        return at + 1;
    }

    std::size_t end_of_value(std::size_t at) const {
        if (!includes(std::string_view("\"{["), text_.at(at)))
            return text_.find_first_of(",}] \t\r\n", at);
        int depth = 0;
        do {
            const char c = text_.at(at);
            depth += static_cast<int>(c == '{' || c == '[') - static_cast<int>(c == '}' || c == ']');
            at = c == '"' ? end_of_string(at) : at + 1;
        } while (depth > 0);
        return at;
    }

    std::vector<member> members_of(std::size_t object) const {
        std::vector<member> members;
        json::parse_options lenient;
        lenient.allow_invalid_utf8 = true;
        for (auto at = skip_blanks(object + 1); text_.at(at) == '"';) {
            const auto key_end = end_of_string(at);
            const auto value_at = skip_blanks(skip_blanks(key_end) + 1);
            const auto key =
                json::parse(without_lone_surrogates(text_.substr(at, key_end - at)), {}, lenient);
            members.push_back({std::string(key.as_string()), at, value_at, end_of_value(value_at)});
            at = skip_blanks(members.back().end);
            at = text_.at(at) == ',' ? skip_blanks(at + 1) : at;
        }
        return members;
    }

    /// Nothing if what is at `at` does not begin its line.
    std::optional<std::string> indent_before(std::size_t at) const {
        const auto previous = text_.find_last_not_of(" \t", at - 1);
        return text_[previous] == '\n' ? std::optional(text_.substr(previous + 1, at - previous - 1))
                                       : std::nullopt;
    }

    /// What sets a new member apart from the one before it.
    std::string gap_before(const member& sibling) const {
        if (const auto indent = indent_before(sibling.key_at))
            return newline_ + *indent;
        return indent_unit_ ? " " : "";
    }

    std::optional<std::size_t> find_object(const strings& path) const {
        auto object = root();
        for (const auto& key : path) {
            const auto members = members_of(object);
            const auto found = std::find_if(members.rbegin(), members.rend(),
                                            [&](const member& each) { return each.key == key; });
            if (found == members.rend() || text_[found->value_at] != '{')
                return std::nullopt;
            object = found->value_at;
        }
        return object;
    }

    std::string break_line(std::size_t depth) const {
        std::string text = indent_unit_ ? newline_ : "";
        for (std::size_t level = 0; level < depth; ++level)
            text += indent_unit_.value_or("");
        return text;
    }

    std::string render_member(std::string_view key, const json::value& value, std::size_t depth) const {
        return concat(json::serialize(key), indent_unit_ ? ": " : ":", render_value_of(key, value, depth));
    }

    std::string render_value_of(std::string_view key, const json::value& value, std::size_t depth) const {
        if (layout_ == lists::short_on_one_line && indent_unit_)
            if (auto list =
                    detail::short_list(value, depth * indent_unit_->size() + json::serialize(key).size() + 2))
                return std::move(*list);
        return render(value, depth);
    }

    std::string render(const json::value& value, std::size_t depth) const {
        strings members;
        if (const auto* elements = value.if_array(); elements != nullptr && !elements->empty()) {
            for (const auto& each : *elements)
                members.push_back(break_line(depth + 1) + render(each, depth + 1));
            return concat('[', join(members, ","), break_line(depth), ']');
        }
        if (!value.is_object() || value.get_object().empty())
            return json::serialize(value);
        for (const auto& each : value.get_object())
            members.push_back(break_line(depth + 1) + render_member(each.key(), each.value(), depth + 1));
        return concat('{', join(members, ","), break_line(depth), '}');
    }

    void set_in(std::size_t object, std::span<const std::string> path, json::value value, std::size_t depth) {
        const auto members = members_of(object);
        const auto found = std::find_if(members.rbegin(), members.rend(),
                                        [&](const member& each) { return each.key == path.front(); });
        if (found != members.rend() && path.size() > 1 && text_[found->value_at] == '{')
            return set_in(found->value_at, path.subspan(1), value, depth + 1);
        for (auto key = path.rbegin(); key + 1 != path.rend(); ++key)
            value = json::object{{*key, value}};
        if (found != members.rend()) {
            text_.replace(found->value_at, found->end - found->value_at,
                          render_value_of(found->key, value, depth));
        } else if (members.empty()) {
            text_.replace(object + 1, skip_blanks(object + 1) - object - 1,
                          break_line(depth) + render_member(path.front(), value, depth) +
                              break_line(depth - 1));
        } else {
            text_.insert(members.back().end,
                         concat(',', gap_before(members.back()), render_member(path.front(), value, depth)));
        }
    }

    /// False if there was none to remove.
    bool erase_in(std::size_t object, std::span<const std::string> path) {
        const auto members = members_of(object);
        for (std::size_t index = 0; index < members.size(); ++index) {
            const auto inner = members[index].value_at;
            if (members[index].key != path.front() ||
                (path.size() > 1 && (text_[inner] != '{' || !erase_in(inner, path.subspan(1)))))
                continue;
            if (path.size() == 1 || members_of(inner).empty())
                erase_member(object, index);
            return true;
        }
        return false;
    }

    void erase_member(std::size_t object, std::size_t index) {
        const auto members = members_of(object);
        if (index + 1 < members.size())
            text_.erase(members[index].key_at, members[index + 1].key_at - members[index].key_at);
        else if (index > 0)
            text_.erase(members[index - 1].end, members[index].end - members[index - 1].end);
        else
            text_.erase(object + 1, skip_blanks(members[index].end) - object - 1);
    }

    std::string text_;
    std::string newline_;
    lists layout_;
    std::optional<std::string> indent_unit_ = "  "; ///< Nothing in a file of one line.
};

} // namespace cruft
