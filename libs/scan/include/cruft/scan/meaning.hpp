#pragma once

#include <cruft/scan/rules.hpp>
#include <cruft/scan/scopes.hpp>

// What an expression stands for, as far as its own file tells.
namespace cruft::scan {

class interpreter {
public:
    explicit interpreter(const vocabulary& words) : words_(words) {}

    /// The dotted name behind imports and aliases, as `child_process.exec`. One that starts at a parameter or
    /// a local value has a `~` before it, and what has no name is `~` alone.
    std::string name_of(const site& place, int depth = 0) const {
        const auto& node = place.node;
        const auto inner = [&](const syntax& part) { return name_of(place.at(part), depth + 1); };
        switch (depth < max_name_depth ? node.kind() : role::other) {
        case role::name:
            if (auto* bound = place.in->find(node.text()))
                return name_of(*bound, node.text(), depth + 1);
            return std::string(node.text());
        case role::wrapped:
            return inner(node.first());
        case role::last_of:
        case role::assignment:
            return inner(node.last());
        case role::member:
            return member_of(inner(node.field({"object", "operand"})),
                             node.field({"property", "attribute", "field"}).text());
        case role::index:
            return member_of(inner(node.first()),
                             node.last().kind() == role::string || node.last().kind() == role::literal
                                 ? unquoted(node.last())
                                 : "?");
        case role::call:
            return name_of_result(place, depth + 1);
        default:
            return "~";
        }
    }

    static syntax callee_of(const syntax& call) { return call.field({"function", "constructor"}); }

    /// A tagged template has none: its tag decides what becomes of the values.
    static std::vector<syntax> arguments_of(const syntax& call) {
        const auto list = call.field({"arguments"});
        return list.kind() == role::string ? std::vector<syntax>() : list.children();
    }

    /// Whether nothing from outside the file can be in it.
    bool is_constant(const site& place, int depth = 0) const {
        const auto kind = place.node.kind();
        if (depth > max_depth || kind == role::other || kind == role::function)
            return false;
        if ((kind == role::name || kind == role::member || kind == role::index) &&
            includes(words_.fixed, name_of(place)))
            return true;
        if (kind == role::name)
            return is_constant(place.in->find(place.node.text()), depth);
        if (kind == role::call) {
            const auto callee = place.at(callee_of(place.node));
            const auto name = name_of(callee);
            if (includes(words_.fixed, name) || includes(words_.fixed, concat("*.", after_last(name, "."))))
                return true;
            if (!includes(words_.pure, name) &&
                (callee.node.kind() != role::member || !is_constant(callee, depth + 1)))
                return false;
        }
        return std::ranges::all_of(
            parts_of(place.node), [&](const syntax& part) { return is_constant(place.at(part), depth + 1); });
    }

    /// Whether what a client sent to a web server flows into it.
    bool holds_request(const site& place, int depth = 0) const {
        const auto kind = place.node.kind();
        if (depth > max_depth)
            return false;
        if ((kind == role::name || kind == role::member) && words_.request_data.found_in(name_of(place)))
            return true;
        const auto holds = [&](const site& other) { return holds_request(other, depth + 1); };
        if (auto* bound = kind == role::name ? place.in->find(place.node.text()) : nullptr)
            return settle(bound->holds_request, false, [&] {
                return std::ranges::any_of(bound->values, holds) ||
                       std::ranges::any_of(bound->contents, holds);
            });
        if (const auto callee = place.at(kind == role::call ? callee_of(place.node) : syntax());
            callee.node) {
            if (includes(words_.cleaners, name_of(callee)))
                return false;
            if (holds(callee))
                return true;
        }
        return std::ranges::any_of(parts_of(place.node),
                                   [&](const syntax& part) { return holds(place.at(part)); });
    }

    /// The value as text, for a rule's pattern: lists with spaces, pairs as `key=value`, what is built from
    /// outside as `${name}`, and a constant that is not known as `<name>`.
    std::string sketch(const site& place) const {
        std::string text;
        int steps = max_sketch_steps;
        draw(place, text, steps);
        return text;
    }

    static syntax key_of(const syntax& setting) {
        auto key = setting.kind() == role::pair ? setting.first() : setting.field({"left"});
        if (key.kind() == role::list)
            key = key.last();
        return key.kind() == role::member || key.kind() == role::index ? key.last() : key;
    }

private:
    static constexpr int max_depth = 100, max_name_depth = 24, max_sketch_steps = 200;
    static constexpr std::size_t max_sketch_piece = 500;

    std::string canonical(const std::string& name) const {
        const auto found = words_.same_as.find(name);
        return found != words_.same_as.end() ? found->second : name;
    }

    std::string member_of(const std::string& owner, std::string_view member) const {
        if (is_one_of(owner, {"globalThis", "window", "global", "builtins"}))
            return std::string(member);
        return member == "default" ? owner : canonical(concat(owner, '.', member.substr(0, 100)));
    }

    std::string with_members(std::string name, std::string_view members) const {
        for (const auto member : split(members, '.'))
            name = member.empty() ? name : member_of(name, member);
        return name;
    }

    std::string module_named(std::string_view name) const {
        name = without_prefix(name, "node:");
        return with_members(canonical(std::string(before(name, "."))), after(name, "."));
    }

    std::string name_of(binding& bound, std::string_view own, int depth) const {
        if (bound.name)
            return *bound.name;
        bound.name = bound.imported.empty() ? concat('~', own) : module_named(bound.imported);
        if (bound.imported.empty() && !bound.is_given)
            for (const auto& value : bound.values)
                if (const auto name = name_of(value, depth); name != "~" && !is_one_of(name, {"undefined"})) {
                    bound.name = with_members(name, bound.taken).substr(0, 300);
                    break;
                }
        return *bound.name;
    }

    std::string name_of_result(const site& call, int depth) const {
        const auto callee = callee_of(call.node);
        const auto name = name_of(call.at(callee), depth);
        const auto first = call.node.field({"arguments"}).first();
        if (name == "module.createRequire")
            return "require";
        if (first.kind() == role::string &&
            is_one_of(trim(name, "~_"),
                      {"require", "import", "importlib.import_module", "process.getBuiltinModule"}))
            return module_named(unquoted(first));
        if (includes(words_.wrappers, after_last(trim(name, "~"), ".")) ||
            includes(words_.wrappers, callee.text()))
            return name_of(call.at(first), depth);
        return name.ends_with(".bind") ? std::string(without_suffix(name, ".bind")) : "~";
    }

    bool is_constant(binding* bound, int depth) const {
        if (bound == nullptr || bound->is_given || !bound->imported.empty() || bound->values.empty())
            return false;
        const auto holds = [&](const site& value) { return is_constant(value, depth + 1); };
        return settle(bound->is_constant, true, [&] {
            return std::ranges::all_of(bound->values, holds) && std::ranges::all_of(bound->contents, holds);
        });
    }

    /// Finds an answer once. A cycle meets the `assumed` one; if that proves wrong, what may rest on it is
    /// forgotten.
    template <class Find>
    bool settle(std::optional<bool>& answer, bool assumed, Find find) const {
        if (answer)
            return *answer;
        const auto earlier = provisional_.size();
        answer = assumed;
        provisional_.push_back(&answer);
        if (find() == assumed)
            return assumed;
        for (; provisional_.size() > earlier; provisional_.pop_back())
            provisional_.back()->reset();
        return answer.emplace(!assumed);
    }

    /// The expressions whose values go into this one's.
    static std::vector<syntax> parts_of(const syntax& node) {
        auto parts = node.kind() == role::call ? arguments_of(node) : node.children();
        switch (node.kind()) {
        case role::string:
            std::erase_if(parts, [](const syntax& part) { return part.kind() != role::interpolation; });
            return parts;
        case role::binary:
            return operands_of(node);
        case role::call:
        case role::list:
            return parts;
        case role::wrapped:
        case role::interpolation:
        case role::member:
        case role::index:
            return {node.first()};
        case role::last_of:
        case role::pair:
        case role::assignment:
            return {node.last()};
        case role::choice:
            return {node.field({"consequence"}) ? node.field({"consequence"}) : node.first(), node.last()};
        default:
            return {};
        }
    }

    /// `a + b + c` leans to the left, as deep as it is long.
    static std::vector<syntax> operands_of(syntax node) {
        std::vector<syntax> operands;
        while (node.kind() == role::binary) {
            const auto parts = node.children();
            operands.insert(operands.end(), parts.rbegin(), parts.rend() - (parts.empty() ? 0 : 1));
            node = parts.empty() ? syntax() : parts.front();
        }
        operands.push_back(node);
        std::ranges::reverse(operands);
        return operands;
    }

    void draw_all(const site& place, const std::vector<syntax>& parts, std::string_view gap,
                  std::string& text, int& steps) const {
        for (std::size_t index = 0; index < parts.size() && steps > 0; ++index) {
            text += index > 0 ? gap : "";
            // `{ shell }` is a pair too.
            text += parts[index].type().starts_with("shorthand") ? concat(parts[index].text(), '=') : "";
            draw(place.at(parts[index]), text, steps);
        }
    }

    /// Of a name that has one value, or is always a list. A list that starts with something built comes
    /// first.
    const std::optional<std::string>& sketch_of(binding& bound, std::string_view name) const {
        const auto is_list = [](const site& value) { return value.node.kind() == role::list; };
        if (bound.sketch || sketch_depth_ == max_name_depth || bound.is_given || !bound.taken.empty() ||
            bound.values.empty() || bound.values.size() > max_sketch_steps ||
            (bound.values.size() > 1 && !std::ranges::all_of(bound.values, is_list)))
            return bound.sketch;
        bound.sketch = concat("${", name, '}');
        // Steps of its own, since it is kept for every use.
        int steps = max_sketch_steps;
        ++sketch_depth_;
        std::string all;
        for (const auto& value : bound.values) {
            std::string one;
            draw(value, one, steps);
            all.insert(contains(before(one, " "), "${") ? 0 : all.size(), one);
        }
        for (const auto& added : bound.contents)
            if (steps > 0)
                draw(added, all += ' ', steps);
        --sketch_depth_;
        return bound.sketch = all.substr(0, 8 * max_sketch_piece);
    }

    void draw(const site& place, std::string& text, int& steps) const {
        const auto& node = place.node;
        auto* bound = node.kind() == role::name ? place.in->find(node.text()) : nullptr;
        if (--steps < 0 || is_one_of(node.type(), {"string_start", "string_end"}))
            return;
        if (bound != nullptr && sketch_of(*bound, node.text())) {
            text += bound->sketch.value();
            return;
        }
        switch (node.kind()) {
        case role::literal:
        case role::string_text:
            text += replace_all(node.text().substr(0, max_sketch_piece), "\n", " ");
            return;
        case role::string:
            return draw_all(place, node.children(), "", text, steps);
        case role::pair:
            text += concat(unquoted(node.first()).substr(0, max_sketch_piece), '=');
            [[fallthrough]];
        case role::wrapped:
        case role::last_of:
        case role::interpolation:
        case role::binary:
            return draw_all(place, parts_of(node), "", text, steps);
        case role::list:
        case role::choice:
            draw_all(place, parts_of(node), " ", text, steps);
            text += node.type() == "list" || node.type() == "array" ? " " : ""; // `[a] + b` is no one word.
            return;
        default:
            if (node.kind() == role::call && includes(words_.pure, name_of(place.at(callee_of(node)))))
                return draw_all(place, parts_of(node), "/", text, steps);
            // Minifiers write true and false so.
            if (is_one_of(node.text(), {"!0", "!1"}))
                text += node.text() == "!0" ? "true" : "false";
            else
                text +=
                    is_constant(place) ? concat('<', name_of(place), '>') : concat("${", name_of(place), '}');
        }
    }

    const vocabulary& words_;
    mutable int sketch_depth_ = 0;
    mutable std::vector<std::optional<bool>*> provisional_;
};

} // namespace cruft::scan
