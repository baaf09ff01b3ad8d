#pragma once

#include <cruft/core/error.hpp>
#include <cruft/scan/arena.hpp>
#include <cruft/scan/language.hpp>

#include <tree_sitter/api.h>

#include <functional>
#include <memory>

extern "C" {
const TSLanguage* tree_sitter_javascript();
const TSLanguage* tree_sitter_typescript();
const TSLanguage* tree_sitter_tsx();
const TSLanguage* tree_sitter_python();
const TSLanguage* tree_sitter_go();
}

// tree-sitter's trees, with the nodes of all grammars sorted into the few roles that matter here.
namespace cruft::scan {

enum class role : std::uint8_t {
    other,
    comment,
    name,
    literal,
    string,
    string_text,
    interpolation,
    wrapped,
    last_of,
    binary,
    choice,
    list,
    pair,
    member,
    index,
    call,
    assignment,
    declaration,
    loop,
    import,
    function,
    block,
    statement
};

namespace detail {

inline constexpr auto roles_by_type = std::to_array<std::pair<role, std::string_view>>({
    {role::comment, "comment"},
    {role::name, "identifier shorthand_property_identifier shorthand_property_identifier_pattern import"},
    {role::literal,
     "number true false null undefined regex integer float none int_literal float_literal nil"},
    {role::string, "string template_string interpreted_string_literal raw_string_literal"},
    {role::string_text, "string_fragment string_content escape_sequence interpreted_string_literal_content "
                        "raw_string_literal_content"},
    {role::interpolation, "template_substitution interpolation"},
    {role::wrapped, "parenthesized_expression await_expression await as_expression satisfies_expression "
                    "non_null_expression literal_element spread_element list_splat dictionary_splat "
                    "variadic_argument computed_property_name"},
    {role::last_of, "sequence_expression type_assertion composite_literal"},
    {role::binary, "binary_expression binary_operator boolean_operator concatenated_string"},
    {role::choice, "ternary_expression conditional_expression"},
    {role::list, "array object list tuple dictionary set literal_value expression_list enum_body"},
    {role::pair, "pair keyword_argument keyed_element enum_assignment"},
    {role::member, "member_expression attribute selector_expression"},
    {role::index, "subscript_expression subscript index_expression"},
    {role::call, "call_expression new_expression call"},
    {role::assignment,
     "assignment_expression augmented_assignment_expression assignment augmented_assignment "
     "assignment_statement"},
    {role::declaration, "variable_declarator short_var_declaration var_spec const_spec named_expression "
                        "as_pattern range_clause for_in_clause enum_declaration"},
    {role::loop, "for_in_statement for_statement"},
    {role::import, "import_statement import_from_statement import_spec"},
    {role::function,
     "function_declaration function_expression generator_function arrow_function "
     "generator_function_declaration method_definition catch_clause function_definition lambda "
     "method_declaration func_literal class_declaration class_definition"},
    {role::block, "statement_block block"},
    {role::statement, "expression_statement"},
});

struct grammar {
    const TSLanguage* rules;
    std::vector<role> roles;

    explicit grammar(const TSLanguage* given) : rules(given), roles(ts_language_symbol_count(given)) {
        for (const auto& [meaning, types] : roles_by_type)
            for (const auto type : split(types, ' '))
                if (const auto symbol = ts_language_symbol_for_name(
                        rules, type.data(), static_cast<std::uint32_t>(type.size()), true))
                    roles.at(symbol) = meaning;
    }

    static const grammar& of(language which) {
        static const std::array all{grammar(tree_sitter_javascript()), grammar(tree_sitter_typescript()),
                                    grammar(tree_sitter_tsx()), grammar(tree_sitter_python()),
                                    grammar(tree_sitter_go())};
        return all.at(static_cast<std::size_t>(which));
    }
};

} // namespace detail

struct source_file {
    std::string_view text;
    language written_in;
    const detail::grammar& grammar = detail::grammar::of(written_in);
};

/// A node, or none, which has no text and no children.
class syntax {
public:
    syntax() = default;
    syntax(TSNode node, const source_file* file) : node_(node), file_(file) {}

    explicit operator bool() const { return node_.id != nullptr; }
    std::size_t start() const { return *this ? ts_node_start_byte(node_) : 0; }
    std::size_t end() const { return *this ? ts_node_end_byte(node_) : 0; }
    std::string_view text() const { return *this ? file_->text.substr(start(), end() - start()) : ""; }
    std::string_view type() const { return *this ? ts_node_type(node_) : ""; }

    role kind() const {
        const std::size_t symbol = *this ? ts_node_symbol(node_) : SIZE_MAX;
        return *this && symbol < file_->grammar.roles.size() && ts_node_is_named(node_)
                   ? file_->grammar.roles[symbol]
                   : role::other;
    }

    /// The first of these fields that the node has.
    syntax field(std::initializer_list<std::string_view> names) const {
        for (const auto name : names)
            if (const auto child = *this ? ts_node_child_by_field_name(
                                               node_, name.data(), static_cast<std::uint32_t>(name.size()))
                                         : TSNode{};
                child.id != nullptr)
                return {child, file_};
        return {};
    }

    /// The named ones, less comments.
    std::vector<syntax> children() const {
        std::vector<syntax> found;
        if (!*this)
            return found;
        cursor walk(node_);
        for (bool more = ts_tree_cursor_goto_first_child(&walk.state); more;
             more = ts_tree_cursor_goto_next_sibling(&walk.state))
            if (const syntax child(ts_tree_cursor_current_node(&walk.state), file_);
                ts_node_is_named(child.node_) && child.kind() != role::comment)
                found.push_back(child);
        return found;
    }

    syntax first() const {
        const auto all = children();
        return all.empty() ? syntax() : all.front();
    }

    syntax last() const {
        const auto all = children();
        return all.empty() ? syntax() : all.back();
    }

    /// Every node from this one down, in the order of the text. It does not recurse, so any depth will do.
    template <class Visit>
    void for_each(Visit visit) const {
        cursor walk(node_);
        for (;;) {
            const syntax node(ts_tree_cursor_current_node(&walk.state), file_);
            visit(node);
            if (ts_node_named_child_count(node.node_) > 0 && ts_tree_cursor_goto_first_child(&walk.state))
                continue;
            while (!ts_tree_cursor_goto_next_sibling(&walk.state))
                if (!ts_tree_cursor_goto_parent(&walk.state))
                    return;
        }
    }

private:
    struct cursor {
        TSTreeCursor state;
        explicit cursor(TSNode node) : state(ts_tree_cursor_new(node)) {}
        cursor(const cursor&) = delete;
        ~cursor() { ts_tree_cursor_delete(&state); }
    };

    TSNode node_{};
    const source_file* file_ = nullptr;
};

/// A dense file takes two hundred times its size.
inline constexpr std::size_t max_parse_bytes = std::size_t{1} << 30;

class syntax_tree {
public:
    /// `gives_up` is asked as the text is read. Then the tree is not whole.
    syntax_tree(const source_file& file, std::function<bool()> gives_up)
        : file_(file), gives_up_(std::move(gives_up)) {
        const std::unique_ptr<TSParser, decltype(&ts_parser_delete)> parser(ts_parser_new(),
                                                                            &ts_parser_delete);
        if (!ts_parser_set_language(parser.get(), file.grammar.rules))
            throw error(failure::unavailable, "this tree-sitter cannot use the grammar for ",
                        name_of(file.written_in));
        tree_ = ts_parser_parse(parser.get(), nullptr, {this, &read, TSInputEncodingUTF8});
    }

    bool has_errors() const { return tree_ != nullptr && ts_node_has_error(ts_tree_root_node(tree_)); }
    bool is_whole() const { return tree_ != nullptr && !has_given_up_; }
    syntax root() const { return {ts_tree_root_node(tree_), &file_}; }

private:
    static const char* read(void* payload, std::uint32_t offset, TSPoint, std::uint32_t* size) {
        auto& self = *static_cast<syntax_tree*>(payload);
        self.has_given_up_ = self.has_given_up_ || self.memory_.bytes() > max_parse_bytes || self.gives_up_();
        const auto piece = self.file_.text.substr(std::min<std::size_t>(offset, self.file_.text.size()),
                                                  self.has_given_up_ ? 0 : 4096);
        *size = static_cast<std::uint32_t>(piece.size());
        return piece.data();
    }

    const source_file& file_;
    std::function<bool()> gives_up_;
    bool has_given_up_ = false;
    arena memory_;
    const TSTree* tree_ = nullptr; ///< It goes with its memory.
};

} // namespace cruft::scan
