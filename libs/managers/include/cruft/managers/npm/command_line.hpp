#pragma once

#include <cruft/core/error.hpp>

#include <deque>

// npm's command line, read as npm 10 to 12 read it: enough to tell the verb, the operands and the settings
// apart.
namespace cruft::managers::npm {

/// Those up to `install_ci_test` are installs proper. The later ones can also fetch packages or run their
/// scripts.
enum class verb {
    install,
    ci,
    update,
    install_test,
    install_ci_test,
    uninstall,
    dedupe,
    prune,
    audit,
    rebuild,
    link,
    exec,
    init,
    other
};

constexpr auto names_of(verb) {
    return name_list("install", "ci", "update", "install-test", "install-ci-test", "uninstall", "dedupe",
                     "prune", "audit", "rebuild", "link", "exec", "init", "other");
}

struct setting {
    std::string name;
    std::string value;
};

struct command_line {
    verb action = verb::other;
    std::string verb_word;
    strings operands;
    std::vector<setting> settings;
    /// An option lacks its value, or one before the verb is not known for sure. npm may then take other words
    /// for values, and so read all else otherwise.
    bool is_in_doubt = false;

    bool is_install() const { return action <= verb::install_ci_test; }
    bool is_clean_install() const { return action == verb::ci || action == verb::install_ci_test; }
    bool adds_packages() const {
        return (action == verb::install || action == verb::install_test) && !operands.empty();
    }

    /// Whether it leaves the lockfile as it is, and so needs no resolving.
    bool keeps_tree() const { return is_clean_install() || action == verb::rebuild || action == verb::link; }

    bool asks_for_help() const { return is_on("usage") || is_on("version") || is_on("versions"); }

    /// The last mention counts.
    bool is_on(std::string_view name) const {
        const auto last = std::ranges::find(settings.rbegin(), settings.rend(), name, &setting::name);
        return last != settings.rend() && last->value == "true";
    }

    bool runs_tests() const { return action == verb::install_test || action == verb::install_ci_test; }

    void unset(std::string_view name) {
        std::erase_if(settings, [&](const setting& each) { return each.name == name; });
    }

    void set(const std::string& name, const std::string& value) {
        unset(name);
        settings.push_back({name, value});
    }

    /// Every setting is spelt `--name=value`, so that npm can read the words in no other way than they were
    /// read here.
    strings words() const {
        strings all{verb_word};
        for (const auto& [name, value] : settings)
            all.push_back(value == "true" ? concat("--", name) : concat("--", name, '=', value));
        if (!operands.empty())
            all.emplace_back("--");
        all.insert(all.end(), operands.begin(), operands.end());
        return all;
    }
};

namespace detail {

inline const std::vector<std::string_view>& valued_settings() {
    static const auto names =
        split("_auth access allow-directory allow-file allow-git allow-remote allow-scripts also audit-level "
              "auth-type before "
              "ca cache cache-max cache-min cafile call cert cidr cpu depth diff diff-dst-prefix "
              "diff-src-prefix diff-unified "
              "edit-dir editor expect-result-count expires extension-file fetch-retries fetch-retry-factor "
              "fetch-retry-maxtimeout fetch-retry-mintimeout fetch-timeout git global-ignore-file "
              "globalconfig heading "
              "https-proxy include init-author-email init-author-name init-author-url init-license "
              "init-module init-type "
              "init-version install-strategy key libc local-address location lockfile-version loglevel "
              "logs-dir logs-max "
              "maxsockets message min-release-age min-release-age-exclude name node-gyp node-options noproxy "
              "omit only orgs "
              "orgs-permission os otp pack-destination package packages packages-and-scopes-permission "
              "password patches-dir "
              "prefix preid provenance-file proxy registry replace-registry-host save-prefix sbom-format "
              "sbom-type scope "
              "scopes script-shell searchexclude searchlimit searchopts searchstaleness shell tag "
              "tag-version-prefix to "
              "token-description umask user-agent userconfig viewer which workspace",
              ' ');
    return names;
}

inline const std::vector<std::string_view>& all_settings() {
    static const auto names = [] {
        auto all = split(
            "all allow-same-version allow-unused-patches audit bin-links browser color commit-hooks "
            "dangerously-allow-all-scripts description dev dry-run engine-strict expect-results force "
            "foreground-scripts "
            "format-package-lock fund git-tag-version global global-style if-present ignore-extension "
            "ignore-patch-failures ignore-scripts include-staged include-workspace-root install-links json "
            "legacy-bundling legacy-peer-deps link long offline omit-lockfile-registry-resolved optional "
            "package-lock "
            "package-lock-only parseable prefer-dedupe prefer-offline prefer-online production progress "
            "provenance "
            "read-only rebuild-bundle save save-bundle save-dev save-exact save-optional save-peer save-prod "
            "shrinkwrap "
            "sign-git-commit sign-git-tag strict-allow-scripts strict-npmrc strict-peer-deps strict-ssl "
            "timing unicode "
            "update-notifier usage version versions workspaces workspaces-update yes",
            ' ');
        all.insert(all.end(), valued_settings().begin(), valued_settings().end());
        return all;
    }();
    return names;
}

/// Each is `word=meaning`.
inline const std::vector<std::string_view>& shorthands() {
    static const auto pairs =
        split("enjoy-by=--before d=--loglevel=info dd=--loglevel=verbose ddd=--loglevel=silly "
              "quiet=--loglevel=warn "
              "q=--loglevel=warn s=--loglevel=silent silent=--loglevel=silent verbose=--loglevel=verbose "
              "desc=--description "
              "help=--usage local=--no-global n=--no-yes no=--no-yes porcelain=--parseable "
              "readonly=--read-only reg=--registry "
              "iwr=--include-workspace-root a=--all c=--call f=--force g=--global L=--location l=--long "
              "m=--message "
              "p=--parseable C=--prefix S=--save B=--save-bundle D=--save-dev E=--save-exact "
              "O=--save-optional P=--save-prod "
              "?=--usage H=--usage h=--usage v=--version w=--workspace ws=--workspaces y=--yes",
              ' ');
    return pairs;
}

/// Those that are `other` are here because they make an abbreviation ambiguous.
inline const std::vector<std::string_view>& verb_spellings() {
    static const auto pairs =
        split("install=install add=install i=install in=install ins=install inst=install insta=install "
              "instal=install "
              "isnt=install isnta=install isntal=install isntall=install ci=ci clean-install=ci ic=ci "
              "install-clean=ci "
              "isntall-clean=ci update=update u=update up=update upgrade=update udpate=update "
              "install-test=install-test "
              "it=install-test install-ci-test=install-ci-test cit=install-ci-test sit=install-ci-test "
              "clean-install-test=install-ci-test uninstall=uninstall un=uninstall unlink=uninstall "
              "remove=uninstall rm=uninstall r=uninstall "
              "dedupe=dedupe ddp=dedupe prune=prune audit=audit rebuild=rebuild rb=rebuild link=link ln=link "
              "exec=exec x=exec init=init create=init "
              "innit=init adduser=other add-user=other issues=other install-scripts=other c=other s=other",
              ' ');
    return pairs;
}

/// The entry that `word` names in full, or else is the start of and of no other.
inline std::optional<std::string_view> expand(std::string_view word,
                                              const std::vector<std::string_view>& entries) {
    std::vector<std::string_view> candidates;
    for (const auto entry : entries) {
        if (before(entry, "=") == word)
            return entry;
        if (before(entry, "=").starts_with(word))
            candidates.push_back(entry);
    }
    return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
}

inline verb verb_of(std::string_view word) {
    std::string hyphenated;
    for (const char c : word)
        hyphenated += is_upper(c) ? '-' + lowercase({&c, 1}) : std::string(1, c);
    return from_name<verb>(after(expand(hyphenated, verb_spellings()).value_or(""), "="))
        .value_or(verb::other);
}

/// The long options that a short one, or a run of letters, stands for.
inline strings expand_shorthand(std::string_view name) {
    const auto exactly = [](std::string_view word) {
        const auto entry = expand(word, shorthands());
        return entry && before(*entry, "=") == word ? std::string(after(*entry, "=")) : "";
    };
    if (includes(all_settings(), name))
        return {};
    if (!exactly(name).empty())
        return {exactly(name)};
    strings letters;
    for (const char letter : name)
        letters.push_back(exactly({&letter, 1}));
    if (!includes(letters, ""))
        return letters;
    const auto entry = expand(name, all_settings()) ? std::nullopt : expand(name, shorthands());
    return entry ? strings{std::string(after(*entry, "="))} : strings{};
}

inline bool is_all_dashes(std::string_view word) {
    return word.size() >= 2 && word.find_first_not_of('-') == std::string_view::npos;
}

/// Reads the option at the front of `words`, and its value if it has one.
inline void take_option(std::deque<std::string>& words, std::vector<setting>& settings) {
    const std::string word = words.front();
    words.pop_front();
    const bool has_equals = contains(word, "=");
    if (has_equals)
        words.emplace_front(after(word, "="));
    auto name = before(word, "=");
    name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
    if (const auto expansion = expand_shorthand(name); !expansion.empty()) {
        words.insert(words.begin(), expansion.begin(), expansion.end());
        return;
    }
    std::optional<bool> negated;
    for (; lowercase(name.substr(0, 3)) == "no-"; name.remove_prefix(3))
        negated = !negated.value_or(false);
    name = expand(name, all_settings()).value_or(name);

    const std::string next = words.empty() ? "" : words.front();
    const bool is_switch =
        negated || (includes(all_settings(), name) ? !includes(valued_settings(), name) : !has_equals);
    const bool next_is_value =
        is_switch ? is_one_of(next, {"true", "false"}) || (name == "color" && next == "always") ||
                        (name == "browser" && !next.empty() && !next.starts_with('-'))
                  : !words.empty() && !is_all_dashes(next) && (has_equals || !next.starts_with("--"));
    std::string value = is_switch ? "true" : "";
    if (next_is_value)
        value = next;
    if (negated.value_or(false))
        value = value == "false" ? "true" : "false";
    if (next_is_value)
        words.pop_front();
    // `--no-gD` means nothing to npm, but written as `--gD=false` it would.
    if (!name.empty() && !name.starts_with('-') && expand_shorthand(name).empty())
        settings.push_back({std::string(name), value});
}

/// Whether every version of npm reads that option alike. An abbreviation depends on which others it has.
inline bool is_sure_option(std::string_view word) {
    const auto name = trim(before(word, "="), "-"), plain = without_prefix(name, "no-");
    if (includes(all_settings(), plain))
        return plain == name || !includes(valued_settings(), plain);
    return !expand_shorthand(name).empty() || (contains(word, "=") && !expand(name, all_settings()));
}

} // namespace detail

/// `arguments` are the words after `npm`.
inline command_line parse_command_line(const strings& arguments) {
    command_line result;
    std::deque<std::string> words(arguments.begin(), arguments.end());
    while (!words.empty() && !detail::is_all_dashes(words.front())) {
        if (words.front().size() > 1 && words.front().starts_with('-')) {
            const auto count = result.settings.size();
            const bool has_equals = contains(words.front(), "=");
            result.is_in_doubt |= result.operands.empty() && !detail::is_sure_option(words.front());
            detail::take_option(words, result.settings);
            result.is_in_doubt |= result.settings.size() > count && result.settings.back().value.empty() &&
                                  !has_equals && !words.empty() && words.front().starts_with("--") &&
                                  !detail::is_all_dashes(words.front());
        } else {
            result.operands.push_back(words.front());
            words.pop_front();
        }
    }
    result.operands.insert(result.operands.end(), words.begin() + (words.empty() ? 0 : 1), words.end());
    if (!result.operands.empty()) {
        result.verb_word = result.operands.front();
        result.action = detail::verb_of(result.verb_word);
        result.operands.erase(result.operands.begin());
    }
    if ((result.action == verb::audit && !includes(result.operands, "fix")) ||
        (result.action == verb::init && result.operands.empty()))
        result.action = verb::other;
    return result;
}

} // namespace cruft::managers::npm
