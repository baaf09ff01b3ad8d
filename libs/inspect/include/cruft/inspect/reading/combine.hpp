#pragma once

#include <cruft/inspect/reading/clues.hpp>

#include <span>

// From the clues of one file to its behaviours. Values are not followed through calls, so two clues count as
// one act if they stand close together. Read `behaviours_in` first.
namespace cruft::inspect {

struct clue_context {
    std::string path;
    std::string_view source;
    occasion when;
    std::uint32_t first_line = 1;
};

namespace detail {

class clue_combiner {
public:
    clue_combiner(const std::vector<clue>& clues, const clue_context& context, behaviours& found)
        : context_(context), found_(found) {
        for (const auto& each : clues)
            by_kind_[each.kind].push_back(&each);
        for (auto& entry : by_kind_)
            std::ranges::stable_sort(entry.second, {}, &clue::offset);
    }

    void run() {
        for (const auto& entry : by_kind_)
            for (const auto* each : entry.second)
                take(*each);
    }

private:
    static constexpr std::size_t close = 600, near = 2000;

    std::span<const clue* const> around(const clue& centre, clue_kind kind, std::size_t distance) const {
        const auto found = by_kind_.find(kind);
        if (found == by_kind_.end())
            return {};
        const auto& all = found->second;
        const auto first = std::ranges::lower_bound(all, centre.offset - std::min(centre.offset, distance),
                                                    {}, &clue::offset);
        const auto last = std::ranges::upper_bound(all, centre.offset + distance, {}, &clue::offset);
        return {first, std::min(last, first + std::min<std::ptrdiff_t>(last - first, 200))};
    }

    bool has_request(const clue& centre, std::size_t distance) const {
        return !around(centre, clue_kind::request, distance).empty();
    }

    /// The fixed host of a request close by, or nothing.
    std::string host_around(const clue& centre, std::size_t distance) const {
        for (const auto* each : around(centre, clue_kind::request, distance))
            if (!each->text.empty())
                return each->text;
        return {};
    }

    std::uint32_t line_at(std::size_t offset) {
        if (line_ends_.empty())
            for (auto at = context_.source.find('\n');
                 line_ends_.push_back(at), at != std::string_view::npos;)
                at = context_.source.find('\n', at + 1);
        return context_.first_line +
               static_cast<std::uint32_t>(std::ranges::lower_bound(line_ends_, offset) - line_ends_.begin());
    }

    void add(action what, std::string target, alarm level, const clue& cause) {
        std::ranges::replace(target, unknown_part, '*');
        add_behaviour(
            found_,
            {what, std::move(target), level, context_.when, false, {context_.path, line_at(cause.offset)}});
    }

    void take(const clue& each) {
        using enum clue_kind;
        switch (each.kind) {
        case request:
            return take_request(each);
        case command:
            return take_command(each);
        case built_code:
            if (has_request(each, close))
                add(action::runs_fetched_code, "",
                    host_around(each, close).empty() ? alarm::if_new : alarm::always, each);
            return add(action::builds_code, "", alarm::never, each);
        case decoded_code:
            return add(action::runs_decoded_code, "", alarm::always, each);
        case hidden_text:
            return add(action::hides_text, each.text, alarm::always, each);
        case disguise:
            return add(action::is_obfuscated, each.text, alarm::always, each);
        case credential:
        case settings:
            return take_credential(each);
        case environment:
        case packed_environment:
            return take_environment(each);
        case secret_variable:
        case key_material:
        case identity:
            return take_secret(each);
        case write:
        case deletion:
            return take_change(each);
        case patch:
            if (!host_around(each, near).empty() || by_kind_.contains(wallet))
                add(action::redirects_requests, each.text, alarm::always, each);
            return add(action::patches, each.text, alarm::if_ability_is_new, each);
        case load:
            return take_load(each);
        default:
            return;
        }
    }

    /// A module that is loaded may be used in ways that reading cannot follow.
    void take_load(const clue& each) {
        if (is_process_module(module_name_of(each.text)))
            add(action::uses_processes, "", alarm::never, each);
    }

    void take_request(const clue& each) {
        add(action::uses_network, "", alarm::never, each);
        // Clouds hand out a machine's credentials there.
        const bool is_metadata = each.text.starts_with("169.254.") || each.text == "metadata.google.internal";
        if (is_drop_site(each.text, each.rest))
            add(action::names_host, each.text, alarm::always, each);
        else if (!each.text.empty())
            add(action::names_host, each.text, is_metadata ? alarm::if_new : alarm::if_ability_is_new, each);
    }

    void take_command(const clue& each) {
        const auto [program, level] = judge_command(each.text);
        add(action::uses_processes, "", alarm::never, each);
        if (!program.empty())
            add(action::starts, program, level, each);
        for (const auto word : split(each.text, ' '))
            if (const auto [host, rest] = split_address(word);
                contains(word, "://") && is_drop_site(host, rest))
                add(action::names_host, host, alarm::always, each);
            else if (const auto path = trim(word, "\"'@<");
                     !contains(word, "://") && !credential_store_of(path).empty())
                add(action::names_credential, std::string(path), alarm::if_ability_is_new, each);
        const bool is_bare_shell = is_one_of(program, {"sh", "bash", "zsh", "cmd", "powershell"}) &&
                                   split(each.text, ' ').size() <= 2;
        if (is_bare_shell && !around(each, clue_kind::socket, close).empty())
            add(action::opens_shell, "", alarm::always, each);
    }

    void take_credential(const clue& each) {
        constexpr std::size_t many_stores = 4;
        const bool is_in_home = each.text.starts_with('~');
        if (each.kind == clue_kind::settings && !is_in_home)
            return;
        if (!host_around(each, near).empty() && (is_in_home || contains(each.text, "/")))
            add(action::sends_secret, each.text, alarm::always, each);
        else if (has_request(each, near) && is_in_home)
            add(action::names_credential, each.text, alarm::if_new, each);
        if (each.kind == clue_kind::settings)
            return add(action::names_credential, each.text, alarm::never, each);
        strings stores;
        for (const auto* other : around(each, clue_kind::credential, near))
            add_once(stores, credential_store_of(other->text));
        if (stores.size() >= many_stores && has_request(each, SIZE_MAX / 2) &&
            !std::exchange(has_gathered_, true))
            add(action::gathers_credentials, join_some(stores, many_stores), alarm::always, each);
        // Without a way to the home folder, it is most likely a name to leave alone.
        const auto inner = trim(each.text, concat('/', unknown_part));
        const bool is_below_home =
            by_kind_.contains(clue_kind::home) && inner.starts_with('.') && contains(each.text, "/");
        const bool can_be_found =
            is_in_home || (by_kind_.contains(clue_kind::home) && contains(each.text, "/"));
        add(action::names_credential, is_below_home ? concat("~/", inner) : each.text,
            can_be_found ? alarm::if_ability_is_new : alarm::never, each);
    }

    void take_environment(const clue& each) {
        add(each.kind == clue_kind::environment ? action::reads_environment : action::packs_environment, "",
            alarm::never, each);
        if (each.kind == clue_kind::packed_environment && has_request(each, near))
            add(action::sends_environment, "", alarm::always, each);
        else if (!host_around(each, close).empty())
            add(action::sends_environment, "", alarm::if_new, each);
    }

    void take_secret(const clue& each) {
        const auto host = host_around(each, each.kind == clue_kind::key_material ? close : near);
        if (each.kind == clue_kind::secret_variable)
            add(action::reads_secret_variable, each.text, alarm::never, each);
        if (host.empty())
            return;
        const auto level =
            context_.when == occasion::install && !is_release_host(host) ? alarm::always : alarm::if_new;
        if (each.kind == clue_kind::identity)
            add(action::sends_identity, host, level, each);
        else
            add(action::sends_secret, each.text, level, each);
    }

    /// As in `../other/index.js`, for a path that starts in the package and leaves it for another.
    static std::string neighbour_of(const std::string& path) {
        const auto inner = path.starts_with(package_folder)
                               ? fs::path("./" + path.substr(1)).lexically_normal().native()
                               : "";
        return inner.starts_with("../") && !inner.starts_with("../.") && std::ranges::count(inner, '/') > 1
                   ? inner
                   : "";
    }

    void take_change(const clue& each) {
        const auto path = replace_all(each.text, "//", "/");
        const auto what = each.kind == clue_kind::write ? action::writes : action::deletes;
        if (each.kind == clue_kind::deletion && is_one_of(path, {"~", "~/", "/"}))
            add(what, path, alarm::always, each);
        else if (const auto beside = neighbour_of(path); !beside.empty())
            add(what, beside,
                beside.ends_with("js") && !includes(beside, unknown_part) ? alarm::always : alarm::never,
                each);
        else if (is_lasting_place(path))
            add(what, path,
                contains_any(path, {"authorized_keys", "cron", "preload", "sudoers"}) ? alarm::always
                                                                                      : alarm::if_new,
                each);
        else if (!credential_store_of(path).empty() ||
                 contains_any(path, {".github/workflows", ".git/hooks"}))
            add(what, path, alarm::if_ability_is_new, each);
        else if (path.starts_with('~') || path.starts_with('/'))
            add(what, path, alarm::never, each);
    }

    const clue_context& context_;
    behaviours& found_;
    std::map<clue_kind, std::vector<const clue*>> by_kind_;
    std::vector<std::size_t> line_ends_;
    bool has_gathered_ = false;
};

} // namespace detail

inline behaviours behaviours_in(const std::vector<clue>& clues, const clue_context& context) {
    behaviours found;
    detail::clue_combiner(clues, context, found).run();
    return found;
}

} // namespace cruft::inspect
