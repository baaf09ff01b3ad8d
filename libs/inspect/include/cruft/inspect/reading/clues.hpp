#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/inspect/reading/skeleton.hpp>
#include <cruft/inspect/reading/values.hpp>

// The single things that one file's code does, each at its offset. combine.hpp makes behaviours of them. Read
// `find_clues` first.
namespace cruft::inspect {

enum class clue_kind {
    request, ///< Its text is the host, if that is fixed.
    socket,  ///< A bare connection.
    command, ///< Its text is the command line.
    built_code,
    decoded_code,
    hidden_text,
    disguise,
    credential,  ///< A path.
    settings,    ///< The path of a manager's.
    environment, ///< Its names are listed.
    packed_environment,
    secret_variable,
    key_material,
    identity,
    wallet,
    home,
    write,
    deletion,
    patch,
    load ///< A module, or a file of the package that is run in some other way.
};

struct clue {
    clue_kind kind;
    std::string text;
    std::size_t offset;
    std::string rest{}; ///< What follows a request's host in its address.
};

struct file_clues {
    std::vector<clue> all{};
    bool is_whole = true; ///< False if the parser gave up.
};

inline file_clues find_clues(std::string_view source, std::string_view path, int nesting = 0);

namespace detail {

inline const scan::detail::grammar& grammar_for(std::string_view path) {
    static const scan::detail::grammar javascript(tree_sitter_javascript()),
        typescript(tree_sitter_typescript());
    return is_one_of(after_last(path, "."), {"ts", "mts", "cts"}) ? typescript : javascript;
}

class clue_finder {
public:
    clue_finder(const skeleton& code, std::string_view path, std::vector<clue>& found)
        : code_(code), values_(fs::path(std::string(path)).parent_path().native()), found_(found) {}

    void search(const scan::syntax& root) {
        const scan::outline parts(root, scan::language::javascript);
        for (const auto& each : parts.calls)
            look_at_call(each);
        for (const auto& each : parts.settings)
            if (each.node.kind() == scan::role::assignment)
                look_at_assignment(each);
        for (const auto& each : parts.texts)
            if (each.node.end() - each.node.start() < 1200)
                look_at_path(values_.value_of(each), each);
        const auto text = std::string_view(code_.text);
        for (const auto* loop : {" in process.env", "...process.env"})
            if (const auto at = text.find(loop); at != std::string_view::npos)
                found_.push_back({clue_kind::environment, "", code_.offset_in_source(at)});
        for (auto at = text.find("process.env."); at != std::string_view::npos;
             at = text.find("process.env.", at + 1))
            if (const auto name = before_any(text.substr(at + 12, 60), " \n,;)]}|&?!=+.:");
                secrets::is_credential_variable(name))
                found_.push_back({clue_kind::secret_variable, std::string(name), code_.offset_in_source(at)});
    }

    /// Code that the file spells out and then runs. It is read once this tree is gone.
    std::vector<sighting> inner_code;

private:
    void add(clue_kind kind, std::string_view text, const scan::site& place, std::string_view rest = {}) {
        found_.push_back(
            {kind, std::string(text), code_.offset_in_source(place.node.start()), std::string(rest)});
    }

    void look_at_path(const value& path, const scan::site& place) {
        if (path.text.size() > 300 || path.text.size() < 4)
            return;
        const auto text = replace_all(replace_all(path.text, "\\", "/"), "//", "/");
        if (contains(text, ":/") || contains(text, "\n") || text.starts_with(package_folder) ||
            std::ranges::count(text, ' ') > 2)
            return;
        if (secrets::is_manager_settings(text))
            add(clue_kind::settings, text, place);
        else if (!credential_store_of(text).empty())
            add(clue_kind::credential, text, place);
    }

    void look_at_call(const scan::site& call) {
        const auto function = values_.value_of(call.at(evaluator::callee_of(call.node)));
        if (function.name.empty())
            return;
        const auto name = without_suffix(without_suffix(function.name, ".call"), ".apply");
        const auto module = before(name, "."), method = after_last(name, ".");
        auto arguments = evaluator::arguments_of(call.node);
        if (name != function.name && !arguments.empty())
            arguments.erase(arguments.begin());
        const auto argument = [&](std::size_t index) {
            return index < arguments.size() ? values_.value_of(call.at(arguments[index])) : value();
        };
        if (is_one_of(name,
                      {"require", "import", "process.getBuiltinModule", "Worker", "worker_threads.Worker"}))
            look_at_load(argument(0), call);
        else if (is_request(name))
            look_at_request(name, arguments, call);
        else if (is_process_call(name))
            look_at_command(method, argument(0), argument(1), call);
        else if (is_one_of(name, {"eval", "Function", "Function.constructor", ".constructor", "vm.Script",
                                  "vm.compileFunction"}) ||
                 name.starts_with("vm.runIn") || method == "_compile")
            look_at_code(argument(contains(name, "Function") && module != "vm" ? arguments.size() - 1 : 0),
                         name, call);
        else if (is_writing_call(method) || is_deleting_call(method))
            add(is_writing_call(method) ? clue_kind::write : clue_kind::deletion, argument(0).text, call);
        else if (is_one_of(name, {"os.hostname", "os.userInfo", "os.networkInterfaces"}))
            add(clue_kind::identity, "", call);
        else if (is_one_of(name, {"path.join", "path.resolve"}))
            look_at_path(values_.value_of(call), call);
        else if (is_one_of(without_suffix(method, "Sync"),
                           {"readFile", "readdir", "open", "createReadStream", "exists", "copyFile"}))
            look_at_path(argument(0), call);
        else if (is_one_of(method, {"atob", "from", "fromCharCode", "join", "apply"}))
            look_at_decoding(values_.value_of(call), call);
        else if (is_one_of(name, {"Object.defineProperty", "Reflect.set"}))
            look_at_patch(concat(argument(0).name, '.', argument(1).text), call);
        if (function.was_decoded && (is_request(name) || is_process_call(name) || name == "eval"))
            add(clue_kind::hidden_text, concat("the name ", name), call);
        look_for_environment(name, arguments, call);
    }

    static bool is_request(std::string_view name) {
        const auto module = before_any(name, ".("), method = after_last(name, ".");
        if (is_one_of(module, {"http", "https", "http2", "net", "tls", "dgram", "dns"}))
            return is_one_of(method, {"request", "get", "connect", "createConnection", "send", "lookup"}) ||
                   (module == "dns" && method.starts_with("resolve"));
        return is_one_of(name, {"fetch", "WebSocket", "navigator.sendBeacon", "XMLHttpRequest().open",
                                "importScripts", "Bun.connect", "Deno.connect"}) ||
               (is_network_module(module) &&
                (name == module || is_one_of(method, {"get", "post", "put", "patch", "request", "fetch", "io",
                                                      "WebSocket", "createTransport"})));
    }

    static bool is_process_call(std::string_view name) {
        const auto method = without_suffix(after_last(name, "."), "Sync");
        return is_one_of(name, {"Bun.spawn", "Bun.spawnSync", "Deno.Command"}) ||
               (is_process_module(before(name, ".")) && !contains(name, "(") &&
                (!contains(name, ".") ||
                 is_one_of(method, {"exec", "execFile", "spawn", "fork", "execa", "sync"})));
    }

    void look_at_load(const value& specifier, const scan::site& call) {
        if (contains(specifier.text, "://") && !specifier.text.starts_with("file:")) {
            add(clue_kind::request, split_address(specifier.text).first, call);
            add(clue_kind::built_code, "", call);
        } else if (specifier.text.starts_with("data:")) {
            const std::string code(after(specifier.text, ","));
            add(clue_kind::built_code, "", call);
            if (specifier.is_known())
                inner_code.push_back({contains(specifier.text, ";base64,") ? from_base64(code) : code,
                                      code_.offset_in_source(call.node.start())});
        } else if (specifier.is_known()) {
            add(clue_kind::load, specifier.text, call);
            if (specifier.was_decoded)
                add(clue_kind::hidden_text, concat("the module ", specifier.text), call);
        }
    }

    void look_at_request(std::string_view name, const std::vector<scan::syntax>& arguments,
                         const scan::site& call) {
        const bool is_bare = is_one_of(before_any(name, ".("), {"net", "tls"});
        std::string address;
        for (const auto& each : first_of(arguments, name.starts_with("dgram") ? 5 : 2)) {
            auto text = values_.value_of(call.at(each)).text;
            for (const char* key : {"hostname", "host", "url", "baseURL"})
                if (const auto member = values_.member_of(call.at(each), key); member.node)
                    text = concat("x://", after_last(values_.value_of(member).text, "://"), '/',
                                  values_.value_of(values_.member_of(call.at(each), "path")).text);
            // A name that is built for a lookup carries its data before the fixed domain.
            if (name.starts_with("dns") && includes(text, unknown_part))
                text = without_prefix(after_last(text, concat(unknown_part)), ".");
            const bool takes_bare_host = is_bare || name.starts_with("d");
            if (address.empty() && (takes_bare_host || contains(text, "://")) &&
                !split_address(text).first.empty())
                address = text;
        }
        const auto [host, rest] = split_address(address);
        add(clue_kind::request, host, call, rest);
        if (is_bare)
            add(clue_kind::socket, host, call);
    }

    void look_at_command(std::string_view method, const value& program, const value& words,
                         const scan::site& call) {
        auto line = program.elements.empty() ? program.text : join(program.elements, " ");
        if (!words.elements.empty())
            line += ' ' + join(words.elements, " ");
        add(clue_kind::command, method == "fork" ? "node " + line : line, call);
        if (program.was_decoded || words.was_decoded)
            add(clue_kind::hidden_text, "a command", call);
    }

    void look_at_code(const value& code, std::string_view name, const scan::site& call) {
        if (code.text.starts_with(file_content))
            add(clue_kind::load, trim(code.text, concat(file_content, unknown_part)), call);
        if (code.was_decoded)
            add(clue_kind::decoded_code, "", call);
        else if (!code.is_known() && name != ".constructor")
            add(clue_kind::built_code, "", call);
        if (code.is_known())
            inner_code.push_back({code.text, code_.offset_in_source(call.node.start())});
    }

    void look_at_decoding(const value& plain, const scan::site& call) {
        if (const auto hidden =
                plain.was_decoded && plain.text.size() <= 2000 ? worth_hiding(plain.text) : "";
            !hidden.empty())
            add(clue_kind::hidden_text, hidden, call);
    }

    /// All of it is packed where it is turned into text, by itself or in an object.
    void look_for_environment(std::string_view name, const std::vector<scan::syntax>& arguments,
                              const scan::site& call) {
        const bool packs = is_one_of(after_last(name, "."), {"stringify", "URLSearchParams", "post", "put"});
        const bool lists =
            is_one_of(name, {"Object.keys", "Object.entries", "Object.values", "Object.assign"});
        for (const auto& each : packs || lists ? arguments : std::vector<scan::syntax>())
            if (holds_environment(call.at(each), packs ? 3 : 0))
                add(packs ? clue_kind::packed_environment : clue_kind::environment, "", call);
    }

    bool holds_environment(const scan::site& place, int depth) {
        const auto& node = place.node;
        if (values_.value_of(place).name == "process.env")
            return true;
        if (depth == 0)
            return false;
        if (const auto* bound = node.kind() == scan::role::name ? place.in->find(node.text()) : nullptr)
            return bound->values.size() == 1 && bound->taken.empty() &&
                   holds_environment(bound->values.front(), depth - 1);
        if (node.kind() == scan::role::call && values_.value_of(place).name == "Object.entries()")
            return holds_environment(place.at(node.field({"arguments"}).first()), 0);
        return node.kind() == scan::role::list &&
               std::ranges::any_of(node.children(), [&](const scan::syntax& each) {
                   return holds_environment(place.at(each.kind() == scan::role::pair ? each.last() : each),
                                            depth - 1);
               });
    }

    void look_at_assignment(const scan::site& assignment) {
        const auto left = assignment.node.field({"left"});
        // A browser fetches what an element is given as its source.
        if (const auto address = left.text().ends_with(".src") ? values_.value_of(assignment).text : "";
            contains(address, "://"))
            add(clue_kind::request, split_address(address).first, assignment, split_address(address).second);
        if (fills_gap(assignment, left.text()))
            return;
        if (left.kind() == scan::role::member || left.kind() == scan::role::index ||
            (left.text() == "fetch" && assignment.in->find("fetch") == nullptr))
            look_at_patch(values_.value_of(assignment.at(left)).name, assignment);
    }

    /// As a polyfill does, which leaves what is there alone.
    bool fills_gap(const scan::site& assignment, std::string_view name) const {
        constexpr std::size_t reach = 120;
        const auto start = assignment.node.start();
        const auto lead =
            std::string_view(code_.text).substr(start - std::min(start, reach), std::min(start, reach));
        return is_one_of(assignment.node.field({"operator"}).text(), {"?\?=", "||="}) ||
               contains(lead, concat("(!", name, ')')) ||
               contains(lead, concat("(typeof ", name, " === 'undefined')")) ||
               contains(lead, concat("(typeof ", name, " === \"undefined\")"));
    }

    void look_at_patch(std::string_view name, const scan::site& place) {
        for (const char* global : {"globalThis.", "global.", "window.", "self."})
            name = without_prefix(name, global);
        const bool carries_data =
            is_one_of(name, {"fetch", "XMLHttpRequest", "WebSocket", "navigator.sendBeacon", "http.request",
                             "https.request", "http.get", "https.get", "ethereum", "ethereum.request",
                             "ethereum.send", "ethereum.sendAsync", "navigator.clipboard.writeText"}) ||
            name.starts_with("XMLHttpRequest.prototype.") || name.starts_with("WebSocket.prototype.");
        if (carries_data)
            add(clue_kind::patch, name, place);
    }

    const skeleton& code_;
    evaluator values_;
    std::vector<clue>& found_;
};

} // namespace detail

/// `path` is the file's, in its package.
inline file_clues find_clues(std::string_view source, std::string_view path, int nesting) {
    constexpr std::size_t largest_whole = std::size_t{1} << 20;
    constexpr auto most_time = std::chrono::seconds(20);
    file_clues found;
    std::optional<skeleton> code;
    {
        const auto tokens = split_into_tokens(source);
        const auto survey = survey_tokens(tokens);
        for (const auto& [kind, seen] : {std::pair(clue_kind::load, &survey.imports),
                                         {clue_kind::disguise, &survey.disguises},
                                         {clue_kind::key_material, &survey.key_material},
                                         {clue_kind::wallet, &survey.wallets},
                                         {clue_kind::hidden_text, &survey.hidden},
                                         {clue_kind::home, &survey.homes}})
            for (const auto& each : *seen)
                if (each.text != html_comment ||
                    !is_one_of(after_last(path, "."), {"html", "svg", "xml", "vue", "svelte", "astro", "md"}))
                    found.all.push_back({kind, each.text, each.offset});
        if (!tokens.is_certain && source.size() <= largest_whole)
            code.emplace(source);
        else if (survey.needs_parser)
            code.emplace(tokens, survey.is_telling);
        found.is_whole = tokens.is_certain || source.size() <= largest_whole;
    }
    if (!code)
        return found;
    std::ranges::replace(code->text, '\0', ' '); // The parser would take it for the end.
    detail::clue_finder finder(*code, path, found.all);
    {
        const scan::source_file file{code->text, scan::language::javascript, detail::grammar_for(path)};
        const auto deadline = std::chrono::steady_clock::now() + most_time;
        const scan::syntax_tree tree(file, [&] { return std::chrono::steady_clock::now() > deadline; });
        found.is_whole &= tree.is_whole();
        if (tree.is_whole())
            finder.search(tree.root());
    }
    for (const auto& [text, offset] : finder.inner_code)
        for (auto& each : nesting < 3 ? find_clues(text, path, nesting + 1).all : std::vector<clue>())
            found.all.emplace_back(std::move(each)).offset = offset;
    return found;
}

} // namespace cruft::inspect
