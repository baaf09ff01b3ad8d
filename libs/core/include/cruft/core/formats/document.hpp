#pragma once

#include <cruft/core/error.hpp>

#include <cstdint>
#include <deque>
#include <memory>
#include <set>
#include <unordered_set>

// One read-only tree for JSON, YAML and the like, in which every value knows its line.
// Its accessors check types, so a reader says what it expects and a wrong file is named by file and line.
namespace cruft {

enum class node_kind : std::uint8_t { null, boolean, number, string, array, object };

constexpr auto names_of(node_kind) {
    return name_list("null", "true or false", "a number", "a string", "an array", "an object");
}

inline constexpr std::size_t max_nesting = 512;
inline constexpr std::size_t max_values =
    16'000'000; ///< Twice what a real lockfile of the largest size would have.

namespace detail {

/// Values lie in document order, so a container's children follow it, each `span` entries long.
struct tree_entry {
    std::string_view key;
    std::string_view text;
    std::uint32_t span = 1;
    std::uint32_t line = 0;
    node_kind kind = node_kind::null;
};

struct tree {
    std::string name;
    std::string source;
    std::deque<std::string> decoded; ///< Text that is no plain slice of the source.
    std::vector<tree_entry> entries;
};

} // namespace detail

/// A value in a document, which must outlive it. A missing member reads as null.
class document_node {
public:
    document_node(const detail::tree& tree, const detail::tree_entry* entry, std::uint32_t line)
        : tree_(&tree), entry_(entry), line_(line) {}

    node_kind kind() const { return entry_ != nullptr ? entry_->kind : node_kind::null; }
    bool is(node_kind expected) const { return kind() == expected; }
    explicit operator bool() const { return !is(node_kind::null); }
    std::string_view key() const { return entry_ != nullptr ? entry_->key : std::string_view(); }
    std::uint32_t line() const { return line_; }

    /// A null that has this value's line.
    document_node missing() const { return {*tree_, nullptr, line_}; }

    /// The last member of that name, as in JavaScript.
    document_node operator[](std::string_view name) const {
        document_node found = missing();
        for (const document_node member : members())
            if (member.key() == name)
                found = member;
        return found;
    }

    document_node required(std::string_view name) const {
        const document_node member = (*this)[name];
        if (!member)
            reject("\"", name, "\" is missing", key().empty() ? "" : concat(" from \"", key(), '"'));
        return member;
    }

    /// A string or a number as written; empty for null.
    std::string_view text() const {
        if (!is(node_kind::number))
            expect(node_kind::string);
        return entry_ != nullptr ? entry_->text : std::string_view();
    }

    std::string string() const { return std::string(text()); }

    /// For fields that other programs tolerate in any shape.
    std::string_view text_if_string() const { return is(node_kind::string) ? text() : std::string_view(); }

    bool is_true() const {
        return is(node_kind::boolean) && is_one_of(entry_->text, {"true", "True", "TRUE"});
    }
    bool is_false() const { return is(node_kind::boolean) && !is_true(); }

    class iterator {
    public:
        iterator(const detail::tree* tree, const detail::tree_entry* entry) : tree_(tree), entry_(entry) {}
        document_node operator*() const { return {*tree_, entry_, entry_->line}; }
        void operator++() { entry_ += entry_->span; }
        bool operator==(const iterator&) const = default;

    private:
        const detail::tree* tree_;
        const detail::tree_entry* entry_;
    };

    struct range {
        iterator first, last;
        iterator begin() const { return first; }
        iterator end() const { return last; }
        bool empty() const { return first == last; }
        std::size_t count() const {
            std::size_t passed = 0;
            for (auto each = first; each != last; ++each)
                ++passed;
            return passed;
        }
    };

    range members() const { return children(node_kind::object); }
    range elements() const { return children(node_kind::array); }

    strings string_list() const {
        strings list;
        for (const document_node element : elements())
            list.push_back(element.string());
        return list;
    }

    template <named_enum Enum>
    Enum as() const {
        if (const auto value = from_name<Enum>(text()))
            return *value;
        reject("\"", key(), "\" must be one of ", join(names_of(Enum{}), ", "));
    }

    template <class... Parts>
    [[noreturn]] void reject(const Parts&... reason) const {
        throw error(failure::bad_input, tree_->name, ':', line_, ": ", reason...);
    }

private:
    void expect(node_kind expected) const {
        if (*this && !is(expected))
            reject(key().empty() ? "expected " : concat('"', key(), "\" must be "), name_of(expected),
                   ", not ", name_of(kind()));
    }

    range children(node_kind expected) const {
        expect(expected);
        if (!*this)
            return {{tree_, nullptr}, {tree_, nullptr}};
        return {{tree_, entry_ + 1}, {tree_, entry_ + entry_->span}};
    }

    const detail::tree* tree_;
    const detail::tree_entry* entry_;
    std::uint32_t line_;
};

/// The members of an object whose name an earlier one has.
inline std::vector<document_node> repeated_members(const document_node& object) {
    std::vector<document_node> repeated;
    std::unordered_set<std::string_view> names;
    for (const document_node member : object.members())
        if (!names.insert(member.key()).second)
            repeated.push_back(member);
    return repeated;
}

/// Of every document that cruft prints or stores.
inline constexpr int schema_version = 1;

inline void require_schema_version(const document_node& root) {
    if (root.required("schema_version").text() != concat(schema_version))
        root["schema_version"].reject("this version reads only schema_version ", schema_version);
}

class document {
public:
    explicit document(std::unique_ptr<detail::tree> tree) : tree_(std::move(tree)) {}

    document_node root() const {
        const auto* first = tree_->entries.empty() ? nullptr : tree_->entries.data();
        return {*tree_, first, first != nullptr ? first->line : 1};
    }

    /// The root, which must be an object.
    document_node object() const {
        if (!root().is(node_kind::object))
            root().reject("expected an object, not ", name_of(root().kind()));
        return root();
    }

private:
    std::unique_ptr<detail::tree> tree_;
};

/// What a parser feeds. Text that it is given must be a slice of `source()` or come from `keep`.
class document_builder {
public:
    document_builder(std::string name, std::string source) : tree_(std::make_unique<detail::tree>()) {
        tree_->name = std::move(name);
        tree_->source = std::move(source);
        constexpr std::size_t typical_bytes_per_value = 32;
        tree_->entries.reserve(tree_->source.size() / typical_bytes_per_value);
    }

    std::string_view source() const { return without_bom(tree_->source); }
    std::string_view keep(std::string text) { return tree_->decoded.emplace_back(std::move(text)); }
    std::size_t depth() const { return open_.size(); }
    bool wants_key() const {
        return !open_.empty() && !key_ && tree_->entries[open_.back()].kind == node_kind::object;
    }

    void key(std::string_view name, std::uint32_t line) { key_.emplace(name, line); }

    void value(node_kind kind, std::string_view text, std::uint32_t line) {
        const auto [name, key_line] = key_.value_or(std::pair(std::string_view(), line));
        count_values(1, line);
        tree_->entries.push_back({name, text, 1, key_line, kind});
        key_.reset();
    }

    void open(node_kind kind, std::uint32_t line) {
        if (depth() == max_nesting)
            reject(line, concat("nested deeper than the limit of ", max_nesting));
        open_.push_back(tree_->entries.size());
        value(kind, {}, line);
    }

    void close() {
        tree_->entries[open_.back()].span = static_cast<std::uint32_t>(tree_->entries.size() - open_.back());
        open_.pop_back();
    }

    /// A whole value that was read, for a format in which one can stand in several places.
    using saved_value = std::vector<detail::tree_entry>;

    /// Where the next value will lie.
    std::size_t position() const { return tree_->entries.size(); }

    /// The finished value at that position.
    saved_value save(std::size_t position) {
        const auto first = tree_->entries.begin() + static_cast<std::ptrdiff_t>(position);
        count_values(first->span, first->line);
        return {first, first + first->span};
    }

    void repeat(const saved_value& saved, std::uint32_t line) {
        value(saved.front().kind, saved.front().text, line);
        constexpr std::size_t most_repeated = 1'000'000;
        if ((repeated_ += saved.size()) > most_repeated)
            reject(line, concat("its aliases stand for more values than the limit of ", most_repeated));
        count_values(saved.size(), line);
        tree_->entries.back().span = saved.front().span;
        tree_->entries.insert(tree_->entries.end(), saved.begin() + 1, saved.end());
    }

    /// Replaces the open object's member of that name, an object or a list of them, by those of its members
    /// that the open object lacks.
    void merge_member(std::string_view name) {
        auto& entries = tree_->entries;
        std::set<std::string_view> present;
        saved_value merged;
        for (auto at = open_.back() + 1; at < entries.size();) {
            const auto first = entries.begin() + static_cast<std::ptrdiff_t>(at);
            if (first->key == name && merged.empty()) {
                merged = save(at);
                entries.erase(first, first + first->span);
            } else {
                present.insert(first->key);
                at += first->span;
            }
        }
        const bool is_list = !merged.empty() && merged.front().kind == node_kind::array;
        for (std::size_t object = is_list ? 1 : 0; object < merged.size(); object += merged[object].span)
            for (auto at = object + 1; at < object + merged[object].span; at += merged[at].span)
                if (present.insert(merged[at].key).second)
                    entries.insert(entries.end(), &merged[at], &merged[at] + merged[at].span);
    }

    /// Reports a syntax error, or the everyday cause that lies behind it.
    [[noreturn]] void reject(std::size_t line, std::string_view reason) const {
        const auto lines = split(source(), '\n');
        const auto conflict =
            std::ranges::find_if(lines, [](auto text) { return text.starts_with("<<<<<<<"); });
        if (conflict != lines.end()) {
            line = static_cast<std::size_t>(conflict - lines.begin()) + 1;
            reason = "merge conflict markers; finish the merge first";
        } else if (source().starts_with("\xFF\xFE") || source().starts_with("\xFE\xFF")) {
            reason = "the file is UTF-16; save it as UTF-8";
        } else if (trim(source()).empty()) {
            reason = "the file is empty";
        }
        throw error(failure::bad_input, tree_->name, ':', line, ": ", reason);
    }

    document finish() { return document(std::move(tree_)); }

private:
    void count_values(std::size_t more, std::uint32_t line) {
        if ((values_ += more) > max_values)
            throw error(failure::bad_input, tree_->name, ':', line, ": it has more values than the limit of ",
                        max_values);
    }

    std::unique_ptr<detail::tree> tree_;
    std::size_t values_ = 0;
    std::size_t repeated_ = 0;
    std::vector<std::size_t> open_;
    std::optional<std::pair<std::string_view, std::uint32_t>> key_;
};

} // namespace cruft
