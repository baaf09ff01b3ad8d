#pragma once

#include <cruft/inspect/reading/tokens.hpp>
#include <cruft/inspect/reading/vocabulary.hpp>
#include <cruft/scan/scopes.hpp>

#include <boost/algorithm/hex.hpp>

#include <ranges>

// What an expression stands for, as far as its own file tells: which function it names, and which text it
// spells once it is joined and decoded. Read `evaluator::value_of` first.
namespace cruft::inspect {

/// In a value's text: a part that is not known, the package's folder, and the content of the file named next.
inline constexpr char unknown_part = '\1', package_folder = '\2', file_content = '\3';

struct value {
    std::string
        name{}; ///< As in `child_process.exec` or `process.env`. That of a call's result ends in `()`.
    std::string text{unknown_part};
    strings elements{};
    bool was_decoded = false;

    bool is_known() const { return !includes(text, unknown_part); }
};

class evaluator {
public:
    /// `folder` is that of the file, in its package.
    explicit evaluator(std::string folder) : folder_(std::move(folder)) {}

    value value_of(const scan::site& place) {
        if (!place.node || depth_ > max_depth || (depth_ > 0 && --steps_ < 0))
            return {};
        if (depth_ == 0)
            steps_ = max_steps;
        ++depth_;
        auto found = evaluate(place);
        --depth_;
        found.text.resize(std::min(found.text.size(), max_text));
        found.name.resize(std::min(found.name.size(), max_name));
        return found;
    }

    /// The member of an object that is written out, directly or behind a name.
    scan::site member_of(scan::site object, std::string_view key) const {
        if (const auto* bound =
                object.node.kind() == scan::role::name ? object.in->find(object.node.text()) : nullptr;
            bound != nullptr && !bound->values.empty() && bound->taken.empty())
            object = bound->values.front();
        if (object.node.type() == "object")
            for (const auto& each : object.node.children())
                if (scan::unquoted(each.kind() == scan::role::pair ? each.first() : each) == key)
                    return object.at(each.kind() == scan::role::pair ? each.last() : each);
        return {};
    }

    static scan::syntax callee_of(const scan::syntax& call) {
        return call.field({"function", "constructor"});
    }

    static std::vector<scan::syntax> arguments_of(const scan::syntax& call) {
        const auto list = call.field({"arguments"});
        return list.kind() == scan::role::string ? std::vector{list} : list.children();
    }

private:
    static constexpr int max_depth = 60, max_steps = 5000;
    static constexpr std::size_t max_text = 1 << 16, max_name = 120;

    value evaluate(const scan::site& place) {
        using scan::role;
        const auto& node = place.node;
        switch (node.kind()) {
        case role::name:
            return named(place);
        case role::literal:
            return {.text = std::string(node.text())};
        case role::string_text:
            return {.text = unescaped(node.text().substr(0, 4 * max_text))};
        case role::wrapped:
        case role::interpolation:
            return value_of(place.at(node.first()));
        case role::last_of:
        case role::assignment:
            return value_of(place.at(node.last()));
        case role::string:
            return joined(place, node.children(), "");
        case role::binary:
            return node.field({"operator"}).text() == "+" ? joined(place, node.children(), "")
                                                          : either(place, node.children());
        case role::choice:
            return either(place, {node.field({"consequence"}), node.last()});
        case role::list:
            return node.type() == "array" ? joined(place, node.children(), ",", true) : value();
        case role::member:
        case role::index:
            return member(place);
        case role::call:
            return result_of(place);
        default:
            return {.name = node.text() == "import.meta" ? "import.meta" : ""};
        }
    }

    value joined(const scan::site& place, const std::vector<scan::syntax>& parts, std::string_view gap,
                 bool is_list = false) {
        value all{.text = ""};
        for (const auto& part : parts) {
            const auto one = value_of(place.at(part));
            all.text += concat(&part == &parts.front() ? "" : gap, one.text);
            all.was_decoded |= one.was_decoded;
            if (is_list)
                all.elements.insert(all.elements.end(), one.elements.begin(), one.elements.end());
            if (is_list && one.elements.empty())
                all.elements.push_back(one.text);
            if (all.text.size() > max_text)
                break;
        }
        return all;
    }

    /// The first that tells something, as of `process.env.URL || 'https://...'`.
    value either(const scan::site& place, const std::vector<scan::syntax>& choices) {
        value best;
        for (const auto& each : choices)
            if (auto one = value_of(place.at(each));
                best.text.size() <= 1 && best.text != "~" && (one.text != best.text || best.name.empty()))
                best = std::move(one);
        return best;
    }

    value named(const scan::site& place) {
        const auto name =
            contains(place.node.text(), "\\") ? unescaped(place.node.text()) : std::string(place.node.text());
        const auto* bound = place.in->find(place.node.text());
        if (name == "__dirname")
            return {.text = concat(package_folder, '/', folder_)};
        if (bound == nullptr || is_one_of(name, {"require", "__require", "window", "global", "process"}))
            return {.name = name == "__require" ? "require" : name};
        if (const auto [known, is_new] = known_.try_emplace(bound); !is_new)
            return known->second;
        value found;
        if (!bound->imported.empty())
            found = with_members(module(before(bound->imported, ".")), after(bound->imported, "."));
        for (const auto& each : first_of(bound->values, 4))
            if (found.name.empty() && found.text.size() <= 1 && !found.is_known())
                found = with_members(value_of(each), bound->taken);
        // A text that is only the first of several is no constant.
        if (bound->is_given || bound->values.size() > 1 || !bound->contents.empty())
            found.text += found.is_known() ? concat(unknown_part) : "";
        for (const auto& each : first_of(bound->contents, 4))
            found.was_decoded |= value_of(each).was_decoded;
        return known_[bound] = found;
    }

    static value module(std::string_view specifier) {
        return {.name = specifier.starts_with('.') ? "" : std::string(module_name_of(specifier))};
    }

    value with_members(value owner, std::string_view keys) const {
        for (const auto key : split(keys, '.'))
            if (!key.empty())
                owner = with_member(owner, key);
        return owner;
    }

    value with_member(const value& owner, std::string_view key) const {
        if (is_one_of(key, {"default", "promises", "posix"}))
            return owner;
        const bool is_global =
            is_one_of(owner.name, {"globalThis", "global", "window", "self", "module", "process.mainModule"});
        value found{.name = is_global ? std::string(key) : concat(owner.name, '.', key),
                    .was_decoded = owner.was_decoded};
        if (is_one_of(found.name, {"process.env.HOME", "process.env.USERPROFILE", "os.userInfo().homedir"}))
            found.text = "~";
        if (found.name == "process.execPath")
            found.text = "node";
        if (found.name == "import.meta.dirname")
            found.text = concat(package_folder, '/', folder_);
        return found;
    }

    value member(const scan::site& place) {
        const auto& node = place.node;
        const auto key = node.kind() == scan::role::member
                             ? value{.text = unescaped(node.field({"property"}).text())}
                             : value_of(place.at(node.last()));
        if (const auto written = member_of(place.at(node.first()), key.text); written.node)
            return value_of(written);
        const auto owner = value_of(place.at(node.first()));
        if (const auto index = parse_number<std::size_t>(key.text); index && *index < owner.elements.size())
            return {.text = owner.elements[*index], .was_decoded = owner.was_decoded};
        auto found = with_member(owner, key.is_known() ? key.text : "?");
        found.was_decoded |= key.was_decoded;
        return found;
    }

    static value decoded(const value& given, std::string_view encoding) {
        value plain{.was_decoded = true};
        if (given.is_known() && encoding.starts_with("base64"))
            plain.text = from_base64(replace_all(replace_all(given.text, "-", "+"), "_", "/"));
        else if (given.is_known() && given.text.size() % 2 == 0 &&
                 given.text.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos)
            plain.text = boost::algorithm::unhex(given.text);
        return plain;
    }

    static value from_codes(const strings& codes) {
        value plain{.text = codes.empty() ? concat(unknown_part) : "", .was_decoded = codes.size() > 2};
        for (const auto& code : codes) {
            const bool is_hex = code.starts_with("0x");
            unsigned char byte = unknown_part;
            std::from_chars(code.data() + (is_hex ? 2 : 0), code.data() + code.size(), byte,
                            is_hex ? 16 : 10);
            plain.text += static_cast<char>(byte);
        }
        return plain;
    }

    /// Compilers put each import behind a helper.
    static bool passes_value_on(std::string_view callee) {
        return contains_any(callee,
                            {"importDefault", "importStar", "nteropRequire", "nteropDefault",
                             "nteropNamespace", "toESM", "promisify", "fileURLToPath", "pathToFileURL"}) ||
               is_one_of(callee, {"String", "URL", "require.resolve", "decodeURIComponent", "unescape"});
    }

    value result_of(const scan::site& call) {
        const auto callee = callee_of(call.node);
        const auto arguments = arguments_of(call.node);
        const auto argument = [&](std::size_t index) {
            return index < arguments.size() ? value_of(call.at(arguments[index])) : value();
        };
        const auto function = value_of(call.at(callee));
        const auto& name = function.name;
        const auto method = after_last(name, ".");
        if (is_one_of(name, {"require", "import", "process.getBuiltinModule", "_load"}))
            return module(argument(0).text);
        if (method == "createRequire")
            return {.name = "require"};
        if (passes_value_on(name) || (callee.kind() == scan::role::name && passes_value_on(callee.text())))
            return argument(0);
        if (name == "os.homedir")
            return {.name = name + "()", .text = "~"};
        if (is_one_of(name, {"path.join", "path.resolve"}))
            return joined(call, arguments, "/");
        if (method == "atob")
            return decoded(argument(0), "base64");
        if (is_one_of(method, {"fromCharCode", "fromCodePoint"}) || name.ends_with("fromCharCode.apply"))
            return from_codes(
                joined(call,
                       method == "apply" && arguments.size() > 1 ? std::vector{arguments[1]} : arguments, "",
                       true)
                    .elements);
        if (name.ends_with("Buffer.from") || name == "Buffer") {
            const auto given = argument(0);
            if (const auto encoding = argument(1).text; is_one_of(encoding, {"base64", "base64url", "hex"}))
                return decoded(given, encoding);
            return given.elements.empty() ? given : from_codes(given.elements);
        }
        if (contains_any(method, {"createDecipher", "inflate", "gunzip", "brotliDecompress"}))
            return {.was_decoded = true};
        if (without_suffix(method, "Sync") == "readFile")
            return {.text = concat(file_content, argument(0).text, unknown_part)};
        if (method == "bind")
            return {.name = std::string(without_suffix(name, ".bind"))};
        if (callee.kind() == scan::role::member || callee.kind() == scan::role::index)
            if (auto changed = text_method(value_of(call.at(callee.first())), method,
                                           arguments.empty() ? value{.text = ","} : argument(0)))
                return *changed;
        return {.name = name.empty() ? "" : name + "()", .was_decoded = function.was_decoded};
    }

    static std::optional<value> text_method(value receiver, std::string_view method, const value& first) {
        if (method == "join" && !receiver.elements.empty()) {
            receiver.text = join(std::exchange(receiver.elements, {}), first.text);
        } else if (method == "reverse") {
            std::ranges::reverse(receiver.elements);
            receiver.was_decoded |= receiver.is_known() && receiver.elements.size() > 2;
        } else if (method == "split" && receiver.is_known() && first.text.empty() &&
                   receiver.text.size() < 4096) {
            for (const char c : receiver.text)
                receiver.elements.push_back(concat(c));
        } else if (method == "concat") {
            receiver.text += first.text;
        } else if (!is_one_of(method, {"toString", "trim"})) {
            return std::nullopt;
        }
        receiver.name.clear();
        return receiver;
    }

    std::string folder_;
    std::unordered_map<const scan::binding*, value> known_;
    int depth_ = 0, steps_ = 0;
};

} // namespace cruft::inspect
