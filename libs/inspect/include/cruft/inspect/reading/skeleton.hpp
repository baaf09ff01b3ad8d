#pragma once

#include <cruft/inspect/reading/tokens.hpp>
#include <cruft/inspect/reading/vocabulary.hpp>
#include <cruft/secrets/formats.hpp>

// A syntax tree takes fifty times the memory of its text, and most of any file does nothing that reading
// looks for. So the parser is given a skeleton, in which each block without a telling word is empty. The
// blocks around one that is kept are kept too, and with them the names that it can see. Read `survey_tokens`
// first.
namespace cruft::inspect {

/// Something that the tokens alone show, at an offset in the source.
struct sighting {
    std::string text;
    std::size_t offset;
};

inline constexpr const char* html_comment = "a comment of HTML, which can hide code";

struct token_survey {
    std::vector<sighting> imports{}; ///< Those with a plain string.
    std::vector<sighting> disguises{};
    std::vector<sighting> key_material{};
    std::vector<sighting> wallets{};
    std::vector<sighting> hidden{};
    std::vector<sighting> homes{};  ///< Ways to find the home folder.
    std::vector<bool> is_telling{}; ///< For each token.
    bool needs_parser = false;
};

namespace detail {

class token_surveyor {
public:
    explicit token_surveyor(const token_list& tokens) : tokens_(tokens) {
        found_.is_telling.resize(tokens.all.size());
    }

    token_survey run() && {
        for (std::size_t index = 0; index < tokens_.all.size(); ++index) {
            if (tokens_.is(index, token_kind::word))
                look_at_word(index);
            else if (tokens_.is(index, token_kind::string) || tokens_.is(index, token_kind::piece))
                look_at_string(index);
            else if (tokens_.is(index, token_kind::sign))
                look_at_sign(index);
            look_at_gap(index);
        }
        for (std::size_t index = 0; !aliases_.empty() && index < tokens_.all.size(); ++index)
            if (tokens_.is(index, token_kind::word) && aliases_.contains(tokens_.text(index)) &&
                tokens_.text(index - 1) != ".")
                mark(index);
        return std::move(found_);
    }

private:
    void mark(std::size_t index) { found_.is_telling[index] = found_.needs_parser = true; }
    std::size_t offset(std::size_t index) const { return tokens_.all[index].start; }

    void note_disguise(const char* what, std::size_t index) {
        if (std::ranges::count(found_.disguises, what, &sighting::text) == 0)
            found_.disguises.push_back({what, offset(index)});
    }

    void look_at_word(std::size_t index) {
        constexpr int many_names = 25;
        const auto word = tokens_.text(index);
        if (word.size() < 3)
            return;
        if (word.starts_with("_0x") && ++generated_names_ == many_names)
            note_disguise("names that an obfuscator has made", index);
        if (is_one_of(word, {"homedir", "HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"}))
            found_.homes.push_back({"", offset(index)});
        if (word == "cookie" && tokens_.text(index - 2) == "document")
            found_.key_material.push_back({"the page's cookies", offset(index)});
        if (word == "src" && tokens_.text(index - 1) == "." && tokens_.text(index + 1) == "=" &&
            tokens_.text(index + 2) != "=")
            mark(index);
        if (word == "require" || word == "import" || word == "from" || word == "__require")
            look_at_import(index);
        else if (word == "env")
            look_at_environment(index);
        else if (is_telling_word(word) || contains(word, "\\u") || is_telling_in_context(word, index))
            mark(index);
        else if (word.size() <= 11 && is_key_material(word))
            found_.key_material.push_back({std::string(word), offset(index)});
    }

    bool is_telling_in_context(std::string_view word, std::size_t index) const {
        if (word == "hostname")
            return tokens_.text(index + 1) == "(";
        if (word == "fromCharCode")
            return tokens_.text(index + 3) == "," || tokens_.text(index + 2) == "." ||
                   tokens_.text(index + 1) == ".";
        if (word == "constructor")
            return tokens_.text(index - 1) == "." && tokens_.text(index + 1) == "(" &&
                   !tokens_.is(index - 2, token_kind::word);
        return is_one_of(word, {"global", "globalThis", "process", "window"}) &&
               tokens_.text(index + 1) == "[";
    }

    /// One variable by its name tells nothing, unless it is a secret.
    void look_at_environment(std::size_t index) {
        const auto name = tokens_.text(index + 2);
        const bool is_destructured = tokens_.text(index + 1) == "}" && tokens_.text(index + 3) == "process";
        if (is_destructured || (tokens_.text(index - 2) == "process" &&
                                (tokens_.text(index + 1) != "." || secrets::is_credential_variable(name))))
            mark(index);
    }

    void look_at_import(std::size_t index) {
        const auto word = tokens_.text(index);
        const bool is_call = tokens_.text(index + 1) == "(";
        const auto operand = index + (is_call ? 2 : 1);
        if (word == "from" && is_call) { // As in Buffer.from([104, 105]), or with 'hex'.
            if (tokens_.text(operand) == "[" || contains(tokens_.text(operand + 2), "hex"))
                mark(index);
            return;
        }
        if (!tokens_.is(operand, token_kind::string) || (is_call && tokens_.text(operand + 1) != ")")) {
            const bool is_passed_on =
                word == "require" && tokens_.text(index - 1) == "=" && tokens_.text(index + 1) != ".";
            if (is_call || is_passed_on)
                mark(index);
            if (is_passed_on)
                add_aliases(index);
            return;
        }
        const auto& specifier = found_.imports.emplace_back(
            sighting{unescaped(trim(tokens_.text(operand), "\"'")), offset(index)});
        const auto name = module_name_of(specifier.text);
        if (is_telling_module(name) || contains(specifier.text, ":/") ||
            specifier.text.starts_with("data:")) {
            mark(index);
            add_aliases(index);
        } else if (is_one_of(name, {"fs", "os", "path", "process", "module"})) {
            keep_statement(index);
        }
    }

    /// Back to the start of its declaration.
    template <class Visit>
    void for_each_word_before(std::size_t index, Visit visit) {
        constexpr std::size_t longest = 80;
        const bool is_statement = tokens_.text(index) == "from";
        bool is_in_braces = false;
        for (auto at = index; at > 0 && index - at < longest;) {
            const auto text = tokens_.text(--at);
            if (is_one_of(text, {";", "var", "let", "const", "import", "export", "return"}) ||
                (!is_in_braces && !is_statement && is_one_of(text, {",", "{", ")"})))
                return;
            is_in_braces = text == "}" || (is_in_braces && text != "{");
            if (tokens_.is(at, token_kind::word))
                visit(at);
        }
    }

    void add_aliases(std::size_t index) {
        for_each_word_before(index, [&](std::size_t at) {
            if (!is_one_of(tokens_.text(at), {"as", "await", "default"}) && !is_wrapper_call(at))
                aliases_.insert(tokens_.text(at));
        });
    }

    bool is_wrapper_call(std::size_t at) const { return tokens_.text(at + 1) == "("; }

    /// Its names are needed if something else is parsed.
    void keep_statement(std::size_t index) {
        found_.is_telling[index] = true;
        for_each_word_before(index, [&](std::size_t at) { found_.is_telling[at] = true; });
    }

    void look_at_string(std::size_t index) {
        const auto whole = tokens_.text(index);
        const auto text =
            whole.substr(1, whole.size() - std::min<std::size_t>(whole.size(), whole.ends_with('{') ? 3 : 2));
        const bool has_escapes = text.size() < 1200 && contains(text, "\\");
        const auto plain = has_escapes ? unescaped(text) : std::string();
        if (is_telling_string(has_escapes ? plain : text) || (has_escapes && is_telling_module(plain)) ||
            is_process_module(without_prefix(text, "node:")))
            mark(index);
        if (auto hidden = hidden_in(text); !hidden.empty())
            found_.hidden.push_back({std::move(hidden), offset(index)});
        if (text == ".env" || text.ends_with("/.env"))
            found_.key_material.push_back({"a .env file", offset(index)});
        if (is_wallet_address(text))
            found_.wallets.push_back({std::string(text), offset(index)});
        if (text.size() > 64 && has_invisible_run(text))
            note_disguise("text in invisible characters", index);
    }

    /// A script takes these for the start of a comment, and a module does not. So what follows can be read in
    /// two ways.
    void look_at_sign(std::size_t index) {
        const auto rest = tokens_.source.substr(offset(index), 4);
        if (rest == "<!--" ||
            (rest.starts_with("-->") &&
             (index == 0 ||
              tokens_.source.substr(0, offset(index)).find('\n', tokens_.all[index - 1].end()) !=
                  std::string_view::npos)))
            note_disguise(html_comment, index);
    }

    /// Variation selectors, tags and fillers show as nothing, and each can carry a byte.
    static bool has_invisible_run(std::string_view text) {
        constexpr int long_run = 24;
        if (is_ascii(text))
            return false;
        int run = 0;
        for (const auto* next = text.begin(); next != text.end() && run < long_run;) {
            const auto code = boost::nowide::utf::utf_traits<char>::decode(next, text.end());
            const bool is_invisible = (code >= 0xFE00 && code <= 0xFE0F) ||
                                      (code >= 0xE0000 && code <= 0xE01EF) ||
                                      (code >= 0x200B && code <= 0x200D) || code == 0x3164 || code == 0xFFA0;
            run = is_invisible ? run + 1 : 0;
        }
        return run == long_run;
    }

    /// Blanks can push code out of an editor's window.
    void look_at_gap(std::size_t index) {
        constexpr std::size_t wide = 200;
        if (index == 0 || offset(index) - tokens_.all[index - 1].end() < wide)
            return;
        const auto gap =
            tokens_.source.substr(tokens_.all[index - 1].end(), offset(index) - tokens_.all[index - 1].end());
        if (trim(gap, " \t").empty())
            note_disguise("code far to the right of a line's end", index);
    }

    const token_list& tokens_;
    token_survey found_;
    std::unordered_set<std::string_view> aliases_;
    int generated_names_ = 0;
};

} // namespace detail

inline token_survey survey_tokens(const token_list& tokens) {
    return detail::token_surveyor(tokens).run();
}

class skeleton {
public:
    /// The whole source, for one whose tokens are in doubt.
    explicit skeleton(std::string_view source) : text(source), places_{{0, 0}} {}

    skeleton(const token_list& tokens, const std::vector<bool>& is_telling) {
        std::vector<block> open{{}};
        for (std::size_t index = 0; index < tokens.all.size(); ++index) {
            const auto each = tokens.all[index];
            if (each.kind == token_kind::close && open.size() > 1) {
                const auto inner = open.back();
                open.pop_back();
                open.back().is_telling |= inner.is_telling;
                if (!inner.is_telling && !may_hold_constants(tokens, inner.token, index))
                    cut_back_to(inner.length);
            }
            append(tokens, index);
            open.back().is_telling |= is_telling[index];
            if (each.kind == token_kind::open)
                open.push_back({index, text.size()});
        }
    }

    std::size_t offset_in_source(std::size_t offset) const {
        const auto& [own, original] =
            *std::prev(std::ranges::upper_bound(places_, offset, {}, &place::first));
        return original + offset - own;
    }

    std::string text;

private:
    using place = std::pair<std::size_t, std::size_t>;

    struct block {
        std::size_t token = 0, length = 0; ///< Of its opening bracket, and of the text up to there.
        bool is_telling = false;
    };

    static bool may_hold_constants(const token_list& tokens, std::size_t open, std::size_t close) {
        constexpr std::size_t longest_object = 40, longest_list = 2000;
        if (tokens.text(open) != "{")
            return tokens.text(open) == "(" || close - open < longest_list;
        return close - open < longest_object && is_one_of(tokens.text(open - 1), {"=", "(", ","});
    }

    void cut_back_to(std::size_t length) {
        text.resize(length);
        while (!places_.empty() && places_.back().first >= length)
            places_.pop_back();
    }

    void append(const token_list& tokens, std::size_t index) {
        const auto each = tokens.all[index];
        const auto previous_end = index == 0 ? 0 : tokens.all[index - 1].end();
        if (each.start != previous_end)
            text +=
                contains(tokens.source.substr(previous_end, each.start - previous_end), "\n") ? '\n' : ' ';
        if (places_.empty() || places_.back().second + text.size() - places_.back().first != each.start)
            places_.emplace_back(places_.empty() ? 0 : text.size(),
                                 places_.empty() ? each.start - text.size() : each.start);
        text += tokens.text(index);
    }

    std::vector<place> places_; ///< Offsets in the skeleton, and in the source.
};

} // namespace cruft::inspect
