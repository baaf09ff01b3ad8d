#pragma once

#include <cruft/secrets/redact.hpp>
#include <deque>

#include <map>

// The files of settings that a program needs, shown without the credentials in them. Each line keeps its
// place and its syntax, whether that is npm's, git's, YAML or TOML. Read `without_tokens` first.
namespace cruft::secrets {

inline constexpr std::string_view stand_in = "hidden";

inline bool has_url_login(std::string_view text) {
    for (auto at = text.find("://"); at != std::string_view::npos; at = text.find("://", at + 3))
        if (detail::url_credentials(text.substr(at)))
            return true;
    return false;
}

/// For any text, a lockfile too.
inline std::string without_url_logins(std::string_view text) {
    std::string result;
    for (auto at = text.find("://"); at != std::string_view::npos; at = text.find("://")) {
        const auto login = detail::url_credentials(text.substr(at));
        result.append(text.substr(0, at + 3)).append(login ? stand_in : "");
        text.remove_prefix(at + 3 + (login ? login->length : 0));
    }
    return result.append(text);
}

namespace detail {

/// A switch, or the name of a variable that the manager fills in.
inline bool is_no_token(std::string_view value) {
    value = trim(value, " \t\r\"',");
    const auto name = without_suffix(without_prefix(without_prefix(value, "$"), "{"), "}");
    return is_one_of(value, {"true", "false"}) ||
           (value.starts_with('$') && (name.empty() || !is_digit(name.front())) &&
            (value.starts_with("${") || std::ranges::none_of(value, [](char c) { return c >= 'a'; })) &&
            is_made_of(without_suffix(without_suffix(name, "-"), ":"), "_?"));
}

inline bool looks_random(std::string_view word) {
    std::size_t changes = 0;
    for (std::size_t at = 1; at < word.size(); ++at)
        if (is_digit(word[at]) != is_digit(word[at - 1]) || (is_upper(word[at]) && !is_upper(word[at - 1])))
            ++changes;
    return word.size() >= 16 && is_made_of(word, "-_") && 5 * changes > word.size();
}

/// Where the value of the first credential at or after `from` begins in a line.
inline std::optional<std::size_t> token_value_in(std::string_view line, std::size_t from) {
    for (auto at = from; at < line.size(); ++at) {
        const auto name = line.substr(at, run_of(line.substr(at), "_-"));
        at += name.size();
        const bool is_proxy_with_login = lowercase(name).ends_with("proxy") &&
                                         contains(line.substr(at), "@") && !contains(line.substr(at), "://");
        // Some hosts take a token in the place of the user's name.
        const bool is_token_as_user =
            lowercase(name) == "username" && looks_random(trim(line.substr(at), " \t\r\"'=:"));
        if (name.empty() || (!is_credential_variable(name) && !is_proxy_with_login && !is_token_as_user))
            continue;
        const auto next = std::min(line.find_first_not_of("\"' \t[]", at), line.size());
        if (next < line.size() && (line[next] == '=' || line[next] == ':'))
            return std::min(line.find_first_not_of(" \t", next + 1), line.size());
        // Yarn 1 has only a blank between a name and its value.
        if (const auto blank = line.find_first_of(" \t", at);
            (name.starts_with('_') || trim(line, " \t\"").data() == name.data()) && blank < next &&
            next < line.size())
            return line.find_first_not_of(" \t", blank);
    }
    return std::nullopt;
}

inline std::string without_provider_tokens(std::string_view line) {
    std::string result;
    for (std::size_t at = 0; at < line.size();) {
        const bool may_begin = at == 0 || !is_alphanumeric(line[at - 1]);
        const auto token = may_begin ? provider_token(line.substr(at)) : std::nullopt;
        result += token ? stand_in : line.substr(at, 1);
        at += token ? token->length : 1;
    }
    return result;
}

/// Some registries have the token as a step of their address. A git remote's may have a hash there.
inline std::string without_keys_in_addresses(const std::string& line) {
    if (!contains(line, "//") || (line.starts_with('\t') && contains(before(line, "="), "url")))
        return line;
    auto steps = split(line, '/');
    std::replace_if(steps.begin() + 1, steps.end(), looks_random, stand_in);
    return join(steps, "/");
}

/// Where each double quote is that no backslash escapes.
inline std::vector<std::size_t> quotes_in(std::string_view text) {
    std::vector<std::size_t> places;
    for (std::size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2U : 1U)
        if (text[at] == '"')
            places.push_back(at);
    return places;
}

/// Whether a line of git's has quotes in the login of an address, or breaks off before its host has ended.
inline bool has_broken_address(std::string_view line) {
    const auto rest = after(line, "://"), authority = before_any(rest, "/ ");
    return (rest.ends_with('\\') && !contains(rest, "/")) ||
           (contains(authority, "@") && contains(before(authority, "@"), ":\""));
}

/// As curl stores one, with the value last.
inline bool is_cookie(std::string_view line) {
    const auto fields =
        std::ranges::count(line, '\t') == 6 ? split(line, '\t') : std::vector<std::string_view>();
    return !fields.empty() && !fields[0].empty() && !fields[1].empty() &&
           (is_one_of(fields[1], {"TRUE", "FALSE"}) || fields[2].starts_with('/'));
}

/// Where a command begins that has a password among its words.
inline std::optional<std::size_t> command_with_password_in(std::string_view line) {
    const bool is_prompt = contains(lowercase(before(line, "=")), "askpass");
    for (const auto& [program, option] :
         {std::pair{"sshpass ", " -p"}, {"curl ", " -u"}, {"curl ", " --user"}, {"wget ", "password"}})
        if (const auto at = line.find(program);
            at != std::string_view::npos && contains(line.substr(at), option))
            return at;
    const auto at = is_prompt ? std::min(line.find("echo "), line.find("printf ")) : std::string_view::npos;
    return at == std::string_view::npos ? std::nullopt : std::optional(at);
}

class token_remover {
public:
    explicit token_remover(std::string_view settings) {
        // In YAML, `*name` stands for the value that follows `&name`.
        for (const auto line : split(contains(settings, "*") ? settings : "", '\n'))
            if (const auto at = token_value_in(line, 0); at && line.substr(*at).starts_with('*'))
                anchors_.push_back(concat('&', before_any(line.substr(*at + 1), " \t\r,}")));
    }

    std::string operator()(std::string_view whole) {
        const auto line = without_suffix(whole, "\r");
        const auto indent = line.find_first_not_of(" \t");
        if (is_continued_ || !closing_.empty() || (block_indent_ && indent > *block_indent_)) {
            is_continued_ = line.ends_with('\\');
            closing_ = !closing_.empty() && contains(line, closing_) ? "" : closing_;
            return indent == std::string_view::npos ? std::string(whole) : concat("# ", stand_in);
        }
        block_indent_.reset();
        // YAML may have `? name` on one line, and `: value` on the next.
        if (std::exchange(follows_key_,
                          trim(line).starts_with("? ") && token_value_in(concat(line, ':'), 0)) &&
            trim(line).starts_with(':')) {
            block_indent_ = indent;
            return concat(line.substr(0, indent), ": ", stand_in);
        }
        if (const auto program = command_with_password_in(line))
            return concat(line.substr(0, *program), stand_in,
                          quotes_in(line.substr(0, *program)).size() % 2 == 1 ? "\"" : "");
        if (lowercase(line.substr(0, 11)) == "set-cookie:")
            return concat(line.substr(0, 11), ' ', stand_in);
        if (is_cookie(line))
            return concat(line.substr(0, line.rfind('\t') + 1), stand_in);
        if (has_broken_address(line)) {
            is_continued_ = line.ends_with('\\');
            return concat(without_values(std::string(before(line, "://")), indent), "://", stand_in,
                          quotes_in(before(line, "://")).size() % 2 == 1 ? "\"" : "");
        }
        return concat(without_provider_tokens(without_keys_in_addresses(
                          without_url_logins(without_values(std::string(line), indent)))),
                      whole.substr(line.size()));
    }

private:
    std::optional<std::size_t> next_value(std::string_view line, std::size_t from) const {
        auto first = token_value_in(line, from);
        for (const auto& anchor : anchors_)
            if (const auto at = line.find(anchor, from); at < first.value_or(line.size()))
                first = at;
        return first;
    }

    std::string without_values(std::string line, std::size_t indent) {
        for (auto at = next_value(line, 0); at; at = next_value(line, *at)) {
            const auto rest = std::string_view(line).substr(*at);
            // It stands inside a longer value, such as a command of git's, which must stay closed.
            if (quotes_in(std::string_view(line).substr(0, *at)).size() % 2 == 1 &&
                !quotes_in(rest).empty() && !is_no_token(rest)) {
                is_continued_ = line.ends_with('\\');
                return concat(line.substr(0, *at), stand_in, '"');
            }
            const bool is_long = rest.starts_with("\"\"\"") || rest.starts_with("\'\'\'");
            const bool is_quoted = !is_long && (rest.starts_with('"') || rest.starts_with('\''));
            // In a table on one line, more follows the value.
            const auto end = is_quoted && contains(line.substr(0, *at), "{") && !contains(rest, "\\")
                                 ? rest.find(rest.front(), 1)
                                 : std::string_view::npos;
            const auto value = end == std::string_view::npos ? rest : rest.substr(0, end + 1);
            const bool is_yaml = trim(line.substr(0, *at)).ends_with(':');
            if (is_yaml && trim(line, " \t\"'").front() != '#')
                block_indent_ = indent;
            if (is_no_token(value) || (value.empty() && !is_yaml)) {
                *at += value.size();
                continue;
            }
            is_continued_ = line.ends_with('\\');
            if (is_long && !contains(rest.substr(3), rest.substr(0, 3)))
                closing_ = rest.substr(0, 3);
            if (is_quoted && !is_continued_ && !contains(rest.substr(1), rest.substr(0, 1)))
                closing_ = rest.substr(0, 1);
            const auto shown = concat(value.empty() ? " \"" : "\"", stand_in, '"');
            line.replace(*at, value.size(), shown);
            *at += shown.size();
        }
        return line;
    }

    strings anchors_;

    // The ways in which a value goes on in the next line.
    bool is_continued_ = false, follows_key_ = false;
    std::string closing_;
    std::optional<std::size_t> block_indent_;
};

} // namespace detail

inline std::string without_tokens(std::string_view settings) {
    strings lines;
    detail::token_remover without(settings);
    for (const auto line : split(settings, '\n'))
        lines.push_back(without(line));
    return join(lines, "\n");
}

/// `edited` was made from git's config without its tokens. Each line that it has kept gets its token back.
/// Nothing if that cannot be told: such a line has moved to another section, or only some of several alike
/// are left.
inline std::optional<std::string> with_tokens_of(std::string_view original, std::string_view edited) {
    using place = std::pair<std::string_view, std::string>; // A section's heading, and a line as it is shown.
    std::map<place, std::deque<std::string_view>> hidden;
    std::map<place, std::size_t> counts;
    std::set<std::string, std::less<>> shown_lines;
    detail::token_remover without(original);
    std::string_view section;
    const auto place_of = [&](std::string_view line, std::string shown) {
        const bool is_heading = trim(line).starts_with('[');
        if (is_heading)
            section = line;
        return place(is_heading ? "" : section, std::move(shown));
    };
    for (const auto line : split(original, '\n'))
        if (const auto key = place_of(line, without(line)); key.second != line) {
            hidden[key].push_back(line);
            counts[key] = hidden[key].size();
            shown_lines.insert(key.second);
        }
    auto lines = split(edited, '\n');
    section = {};
    for (auto& line : lines) {
        auto& left = hidden[place_of(line, std::string(line))];
        if (!shown_lines.contains(line))
            continue;
        if (left.empty())
            return std::nullopt;
        line = left.front();
        left.pop_front();
        place_of(line, "");
    }
    const bool is_plain = std::ranges::all_of(counts, [&](const auto& each) {
        return hidden[each.first].empty() || hidden[each.first].size() == each.second;
    });
    return is_plain ? std::optional(join(lines, "\n")) : std::nullopt;
}

/// The variables that settings name as `${NAME}`.
inline strings variables_named_in(std::string_view settings) {
    strings names;
    for (auto rest = after(settings, "${"); !rest.empty(); rest = after(rest, "${"))
        if (const auto name = before(rest, "}"); !name.empty() && is_made_of(name, "_"))
            add_once(names, std::string(name));
    return names;
}

} // namespace cruft::secrets
