#pragma once

#include <cruft/scan/match_text.hpp>
#include <cruft/scan/meaning.hpp>

namespace cruft::scan {

class syntax_matcher {
public:
    syntax_matcher(const vocabulary& words, const std::vector<const rule*>& rules, const syntax& root,
                   language written_in)
        : reader_(words), rules_(rules), file_(root, written_in), written_in_(written_in) {}

    /// `gives_up` is asked before each place. Then the answer is false, and `hits` is not whole.
    bool match(std::vector<hit>& hits, const std::function<bool()>& gives_up) const {
        const auto visit = [&](const std::vector<site>& places, auto wants, auto describe, auto holds) {
            auto rules = rules_;
            std::erase_if(rules, [&](const rule* each) { return !wants(*each); });
            if (!rules.empty())
                for (const auto& place : places) {
                    if (gives_up())
                        return false;
                    const auto known = describe(place);
                    for (const auto* each : rules)
                        if (holds(*each, place, known))
                            hits.push_back({each, place.node.start(), place.node.end(),
                                            place.node.kind() == role::call
                                                ? sketch_of(place, interpreter::arguments_of(place.node))
                                                : ""});
                }
            return true;
        };
        return visit(
                   file_.calls, [](const rule& each) { return !each.calls.empty(); },
                   [&](const site& call) {
                       return reader_.name_of(call.at(interpreter::callee_of(call.node)));
                   },
                   [&](const rule& each, const site& call, const std::string& name) {
                       return is_called(each, name) && holds_for_call(each, call);
                   }) &&
               visit(
                   file_.settings, [](const rule& each) { return !each.settings.empty(); },
                   [](const site& setting) { return unquoted(interpreter::key_of(setting.node)); },
                   [&](const rule& each, const site& setting, std::string_view key) {
                       return includes(each.settings, key) &&
                              each.accepts(reader_.sketch(setting.at(setting.node.last())));
                   }) &&
               visit(
                   file_.texts, [](const rule& each) { return each.calls.empty() && each.settings.empty(); },
                   [&](const site& text) {
                       return contains(text.node.text().substr(0, 4096), "://") ||
                                      contains(text.node.text().substr(0, 4096), "|")
                                  ? reader_.sketch(text)
                                  : "";
                   },
                   [](const rule& each, const site&, const std::string& text) {
                       return !text.empty() && each.accepts(text);
                   });
    }

private:
    bool is_called(const rule& each, const std::string& name) const {
        return includes(each.calls, name) ||
               std::ranges::any_of(file_.opened_modules, [&](const std::string& module) {
                   return includes(each.calls, concat(module, '.', name));
               });
    }

    bool holds_for_call(const rule& each, const site& call) const {
        auto arguments = interpreter::arguments_of(call.node);
        if (written_in_ == language::go && !arguments.empty() &&
            interpreter::callee_of(call.node).text().ends_with("Context"))
            arguments.erase(arguments.begin());
        const auto judged =
            call.at(each.position <= arguments.size() ? arguments[each.position - 1] : syntax());
        if (each.argument != argument_condition::any &&
            (!judged.node || (each.argument == argument_condition::built ? reader_.is_constant(judged)
                                                                         : !reader_.holds_request(judged))))
            return false;
        return each.accepts(sketch_of(call, arguments));
    }

    std::string sketch_of(const site& call, const std::vector<syntax>& arguments) const {
        strings lines;
        for (const auto& argument : arguments)
            lines.push_back(reader_.sketch(call.at(argument)));
        return join(lines, "\n");
    }

    interpreter reader_;
    const std::vector<const rule*>& rules_;
    outline file_;
    language written_in_;
};

} // namespace cruft::scan
