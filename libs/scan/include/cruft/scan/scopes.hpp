#pragma once

#include <cruft/scan/syntax.hpp>

#include <deque>
#include <unordered_map>

// What each name in a file is bound to.
namespace cruft::scan {

struct scope;

/// An expression, and where its names are looked up.
struct site {
    syntax node;
    scope* in = nullptr;

    site at(const syntax& other) const { return {other, in}; }
};

struct binding {
    std::string imported{};       ///< A module, or a dotted name in one.
    std::vector<site> values{};   ///< All that is assigned to it.
    std::string taken{};          ///< What destructuring takes from the value, as in ".a.b".
    std::vector<site> contents{}; ///< What is put into it: `list.push(x)`, `table.key = x`, `text += x`.
    bool is_given = false;        ///< A parameter, or else set where this file cannot see.

    // Answers that are kept, which also ends cycles.
    std::optional<std::string> name{}, sketch{};
    std::optional<bool> is_constant{};
    std::optional<bool> holds_request{};
};

struct scope {
    scope* outer;
    std::size_t end;
    bool is_function;
    std::unordered_map<std::string_view, binding> names{};

    binding* find(std::string_view name) {
        for (auto* each = this; each != nullptr; each = each->outer)
            if (const auto found = each->names.find(name); found != each->names.end())
                return &found->second;
        return nullptr;
    }
};

inline std::string_view unquoted(const syntax& node) {
    return trim(node.text(), "\"'`");
}

/// One walk over a file, which gathers its bindings and the places that rules look at.
class outline {
public:
    outline(const syntax& root, language written_in) : family_(family_of(written_in)) {
        here_ = &scopes_.emplace_back(scope{nullptr, SIZE_MAX, true});
        root.for_each([&](const syntax& node) { visit(node); });
        // Only now, since a name may be declared below its use.
        for (const auto& each : settings)
            if (each.node.kind() == role::assignment)
                assign(each);
        for (const auto& each : calls)
            note_mutation(each);
    }

    std::vector<site> calls;
    std::vector<site> settings; ///< Pairs and assignments.
    std::vector<site> texts;    ///< Strings, less those that stand alone as documentation.
    strings opened_modules;     ///< From `import *` and `import .`.

private:
    static constexpr int max_depth = 200;

    void visit(const syntax& node) {
        const auto kind = node.kind();
        if (kind == role::other || kind == role::name)
            return;
        for (; node.start() >= here_->end; --depth_)
            here_ = here_->outer;
        if (kind == role::call)
            calls.push_back({node, here_});
        else if (kind == role::string && std::pair(node.start(), node.end()) != statement_)
            texts.push_back({node, here_});
        else if (kind == role::statement)
            statement_ = {node.start(), node.end() - (node.text().ends_with(';') ? 1 : 0)};
        else if (kind == role::pair || kind == role::assignment)
            settings.push_back({node, here_});
        else if (kind == role::import && family_ == language::python)
            import_python(node);
        else if (kind == role::import && family_ == language::go)
            import_go(node);
        else if (kind == role::import)
            import_javascript(node);
        else if (kind == role::function)
            enter_function(node);
        else if ((kind == role::block || kind == role::loop) && family_ != language::python)
            enter(node, false);
        if (kind == role::declaration || kind == role::loop ||
            (kind == role::assignment && family_ == language::python))
            declare(node);
    }

    void enter(const syntax& node, bool is_function) {
        if (depth_ == max_depth)
            return;
        ++depth_;
        here_ = &scopes_.emplace_back(scope{here_, node.end(), is_function});
    }

    void enter_function(const syntax& node) {
        const auto given = [](binding& bound, const std::string&) { bound.is_given = true; };
        if (!contains(node.type(), "method") && !node.type().ends_with("expression"))
            bind(node.field({"name"}), *here_, given);
        enter(node, true);
        bind(node.field({"parameters", "parameter"}), *here_, given);
        bind(node.field({"receiver"}), *here_, given);
    }

    /// Calls `visit` with each name in a pattern, and the members that lead to it.
    template <class Visit>
    static void for_each_name(const syntax& pattern, const std::string& taken, Visit visit, int depth = 0) {
        const auto type = pattern.type();
        if (pattern.kind() == role::name)
            return visit(pattern.text(),
                         type.starts_with("shorthand") ? concat(taken, '.', pattern.text()) : taken);
        if (depth == max_depth || pattern.kind() == role::member || pattern.kind() == role::index ||
            type == "type")
            return;
        if (type == "pair_pattern")
            return for_each_name(pattern.last(), concat(taken, '.', unquoted(pattern.first())), visit,
                                 depth + 1);
        const auto named =
            type == "parameter_declaration" ? syntax() : pattern.field({"left", "pattern", "name"});
        const auto parts = named ? std::vector{named} : pattern.children();
        for (const auto& part : parts)
            for_each_name(part, type == "array_pattern" ? taken + ".?" : taken, visit, depth + 1);
    }

    template <class Update>
    static void bind(const syntax& pattern, scope& in, Update update) {
        for_each_name(pattern, "", [&](std::string_view name, const std::string& taken) {
            update(in.names[name], taken);
        });
    }

    /// Go's `a, b = 1, 2` is two assignments.
    static std::vector<std::pair<syntax, syntax>> pairs_of(const syntax& left, const syntax& right) {
        if (right.type() != "expression_list")
            return {{left, right}};
        const auto values = right.children();
        std::vector<std::pair<syntax, syntax>> pairs;
        const auto targets = left.kind() == role::name ? std::vector{left} : left.children();
        for (const auto& target : targets)
            pairs.emplace_back(target,
                               values.empty() ? right : values[std::min(pairs.size(), values.size() - 1)]);
        return pairs;
    }

    void declare(const syntax& node) {
        const bool is_alias = node.type() == "as_pattern";
        const auto left = is_alias ? node.last() : node.field({"name", "left"});
        const auto right = is_alias ? node.first() : node.field({"value", "right", "body"});
        // `for (x of list)` assigns to an x that is declared elsewhere.
        if (auto* outer =
                node.kind() == role::loop && !node.field({"kind"}) ? here_->find(left.text()) : nullptr;
            outer != nullptr && right)
            return give(*outer, {right, here_}, "");
        auto* in = here_;
        while (!in->is_function && node.type() == "variable_declarator" && is_hoisted(node))
            in = in->outer;
        for (const auto& [target, value] : pairs_of(left, right))
            bind(target, *in, [&, given = value](binding& bound, const std::string& taken) {
                if (given && node.kind() != role::assignment)
                    give(bound, {given, here_}, taken);
            });
    }

    /// A declarator does not know its keyword, and asking for a parent starts again from the root.
    static bool is_hoisted(const syntax& declarator) {
        return declarator.start() >= 4 && std::string_view(declarator.text().data() - 4, 4) == "var ";
    }

    static void give(binding& bound, const site& value, const std::string& taken) {
        if (bound.values.empty())
            bound.taken = taken;
        bound.values.push_back(value);
    }

    void assign(const site& assignment) {
        const auto& node = assignment.node;
        for (const auto& [target, value] : pairs_of(node.field({"left"}), node.field({"right"}))) {
            const bool adds = target.kind() != role::name || node.field({"operator"}).text() == "+=";
            if (auto* holder = adds ? root_of(assignment.at(target)) : nullptr) {
                holder->contents.push_back(assignment.at(value));
                continue;
            }
            for_each_name(target, "", [&, given = value](std::string_view name, const std::string& taken) {
                auto* bound = assignment.in->find(name);
                if (given)
                    give(bound != nullptr ? *bound : scopes_.front().names[name], assignment.at(given),
                         taken);
            });
        }
    }

    void note_mutation(const site& call) {
        const auto callee = call.node.field({"function"});
        if (callee.kind() != role::member)
            return;
        const auto arguments = call.node.field({"arguments"});
        const auto method = callee.field({"property", "attribute"}).text();
        const bool changes_receiver =
            is_one_of(method, {"push", "unshift", "splice", "append", "extend", "insert", "update"});
        auto* holder = changes_receiver ? root_of(call.at(callee)) : nullptr;
        if (method == "assign")
            holder = root_of(call.at(arguments.first()));
        if (holder != nullptr)
            for (const auto& argument : arguments.children())
                holder->contents.push_back(call.at(argument));
    }

    /// The binding of `a` in `a.b[c]`.
    static binding* root_of(site place) {
        for (int depth = 0;
             depth < 8 && (place.node.kind() == role::member || place.node.kind() == role::index); ++depth)
            place.node = place.node.first();
        return place.node.kind() == role::name ? place.in->find(place.node.text()) : nullptr;
    }

    void import_javascript(const syntax& node) {
        const auto clause = node.first();
        const std::string module(unquoted((node.field({"source"}) ? node : clause).field({"source"})));
        if (clause.kind() != role::string)
            for (const auto& part : clause.children()) {
                if (part.kind() == role::name || part.type() == "namespace_import")
                    here_->names[(part.kind() == role::name ? part : part.first()).text()].imported = module;
                if (part.type() == "named_imports")
                    for (const auto& each : part.children())
                        here_->names[each.last().text()].imported =
                            concat(module, '.', unquoted(each.field({"name"})));
            }
    }

    void import_python(const syntax& node) {
        const auto module = node.field({"module_name"});
        for (const auto& part : node.children()) {
            const auto name = (part.field({"alias"}) ? part.first() : part).text();
            if (part.type() == "wildcard_import")
                opened_modules.emplace_back(module.text());
            else if (part.field({"alias"}) || (module && part.start() != module.start()))
                here_->names[part.last().text()].imported = concat(module.text(), module ? "." : "", name);
        }
    }

    void import_go(const syntax& node) {
        const auto path = unquoted(node.field({"path"})), alias = node.field({"name"}).text();
        if (alias == ".")
            opened_modules.emplace_back(path);
        here_->names[alias.empty() ? after_last(path, "/") : alias].imported = path;
    }

    language family_;
    std::deque<scope> scopes_;
    scope* here_;
    int depth_ = 0;
    std::pair<std::size_t, std::size_t> statement_;
};

} // namespace cruft::scan
