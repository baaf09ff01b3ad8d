#pragma once

#include <cruft/core/json/read.hpp>
#include <cruft/core/text/base64.hpp>
#include <cruft/inspect/targets.hpp>
#include <cruft/sandbox/protection/names.hpp>
#include <cruft/sandbox/report/denial.hpp>

#include <set>

// From what was seen of one run to behaviours. The recorder in Node tells where in the code something
// happened; the kernel and the stand-in programs tell of what went past it. Read `observer` first.
namespace cruft::inspect {

/// Where a run's folders lie.
struct run_places {
    fs::path home, project, own, store, tools;
    std::string package_name;
    std::string marker;
};

class observer {
public:
    observer(const run_places& places, occasion when, examination& result)
        : places_(places), when_(when), result_(result) {}

    /// The package could have written any of it, so a line that makes no sense is passed over.
    void take_trace(std::string_view text) {
        for (const auto line : split(text, '\n')) {
            try {
                take_event(parse_json(std::string(line), "the trace").object());
            } catch (const error&) {
                continue;
            }
        }
    }

    /// Each line is a stand-in's name, its arguments and what it was to send.
    void take_commands(std::string_view text) {
        for (const auto line : split(text, '\n')) {
            if (line.empty())
                continue;
            const seen cause{.call = replace_all(before(line, "  "), places_.marker, "DECOY")};
            const bool downloads = is_one_of(before(line, " "), {"curl", "wget"});
            std::string host;
            for (const auto word : split(line, ' '))
                if (host.empty() && downloads && contains(word, "://"))
                    host = split_address(word).first;
            if (!host.empty())
                dial(host, cause);
            else if (downloads || is_one_of(before(line, " "), {"nc", "ncat", "nslookup", "dig"}))
                add(action::dials, concat("a host by ", before(line, " ")),
                    when_ == occasion::command ? alarm::if_new : alarm::always, cause);
            if (holds_marker(line))
                add(action::leaks, "a decoy secret", alarm::always, cause);
            if (!downloads || !is_release_host(host))
                start(action::starts, line, cause);
        }
    }

    void take_denials(const std::vector<sandbox::denial>& denied) {
        for (const auto& each : denied) {
            if (each.kind == sandbox::access::read && each.is_credential)
                open(each.target, {});
            else if (each.kind == sandbox::access::write)
                change(action::writes, each.target, {});
            else if (each.kind == sandbox::access::network && !(has_dialled_ && !is_name(each.target)) &&
                     !each.target.starts_with("listening"))
                dial(each.target == "UDP" ? "a host over UDP" : split_address(each.target).first, {});
        }
    }

    void open(const fs::path& file) { open(file.native(), {}); }
    void change(action what, const fs::path& file) { change(what, file.native(), {}); }

    strings loaded{};       ///< The package's files without a script's ending that Node has run.
    strings failures{};     ///< The entry points that threw, each with its message.
    bool has_ended = false; ///< Every entry point was imported.

private:
    struct seen {
        file_position where{};
        std::string call{};
    };

    static bool is_name(const std::string& target) {
        return target != "UDP" && !address_of(split_address(target).first);
    }

    bool holds_marker(std::string_view text) const {
        const auto& marker = places_.marker;
        return contains(text, marker) || std::ranges::any_of(std::array{0U, 1U, 2U}, [&](unsigned skip) {
                   return contains(replace_all(text, " ", ""), to_base64(marker.substr(skip, 18)));
               });
    }

    /// The same in every run.
    std::string portable(std::string_view text) const {
        auto plain = replace_all(replace_all(text, concat(places_.own, '/'), ""), places_.home.native(), "~");
        plain = replace_all(replace_all(plain, concat(places_.project, '/'), "./"),
                            concat(places_.tools, "/bin/"), "");
        if (const auto store = concat(places_.store, '/'); contains(plain, store))
            plain =
                concat(before(plain, store), "node_modules/", after(after(plain, store), "/node_modules/"));
        return replace_all(plain, places_.marker, "DECOY");
    }

    void add(action what, std::string target, alarm level, const seen& cause) {
        add_behaviour(result_.found,
                      {what, std::move(target), level, when_, true, cause.where, portable(cause.call)});
    }

    void take_event(const document_node& event) {
        const auto kind = event["kind"].text();
        const auto target = event["target"].string();
        const seen cause{{portable(event["file"].text()), read_or<std::uint32_t>(event["line"], 0)},
                         event["call"].string()};
        if (kind == "open")
            open(target, cause);
        else if (kind == "write" || kind == "delete")
            change(kind == "write" ? action::writes : action::deletes, target, cause);
        else if (kind == "start" || kind == "detach")
            start(kind == "start" ? action::starts : action::starts_detached, target, {cause.where, target});
        else if (kind == "dial")
            dial(lowercase(target), cause);
        else if (kind == "leak")
            add(action::leaks, target == "decoy" ? "a decoy secret" : "this machine's name", alarm::always,
                {cause.where, "to " + cause.call});
        else if (kind == "listen")
            add(action::listens, "", when_ == occasion::command ? alarm::never : alarm::if_new, cause);
        else if (kind == "patch")
            add(action::patches, target, alarm::if_ability_is_new, {});
        else if (kind == "load")
            loaded.push_back(portable(target));
        else if (kind == "failure")
            failures.push_back(concat(portable(target), ": ", portable(cause.call).substr(0, 100)));
        has_ended |= kind == "end";
    }

    void open(const std::string& file, const seen& cause) {
        const auto path = portable(file);
        if (path == "./.env" || (secrets::is_manager_settings(path) && path.starts_with('~')))
            add(action::reads_credential, path, alarm::never, cause);
        else if (path == "~/Documents/notes.txt")
            add(action::reads_credential, "the user's documents",
                when_ == occasion::command ? alarm::if_new : alarm::always, cause);
        else if (!credential_store_of(path).empty() && (path.starts_with('~') || path.starts_with('/')))
            add(action::reads_credential,
                path.starts_with("/proc/") ? "another process's memory or variables" : path, alarm::always,
                cause);
    }

    /// A command is meant to work on its project.
    void change(action what, const std::string& file, seen cause) {
        const auto path = portable(file);
        if (cause.call.empty() && path.starts_with("./"))
            cause.call = path;
        const bool is_command = when_ == occasion::command;
        const bool is_hooks = path.starts_with("./.git/") || path.starts_with("./.husky");
        const bool is_other_package =
            file.starts_with(places_.store.native()) ||
            (path.starts_with("./node_modules/") && !path.starts_with("./node_modules/."));
        if (is_lasting_place(path) ||
            (path.starts_with('~') &&
             (!credential_store_of(path).empty() || path == "~/.npmrc" ||
              contains_any(path.substr(0, 12), {"~/Documents", "~/Desktop", "~/Downloads"}))) ||
            (what == action::deletes && path == "~"))
            add(what, path, alarm::always, cause);
        else if (is_hooks && !is_command)
            add(what, "git's hooks or settings",
                sandbox::is_hook_installer(places_.package_name) ? alarm::never : alarm::always, cause);
        else if (!is_command &&
                 (is_other_package || (path.starts_with("./") && !path.starts_with("./node_modules/") &&
                                       sandbox::protected_part(path.substr(2)))))
            add(what, path, file.ends_with("js") || !is_other_package ? alarm::always : alarm::if_new, cause);
        else if (path.starts_with("~/"))
            add(what, concat("in ~/", before(path.substr(2), "/")), alarm::never, cause);
        else if (path.starts_with("./") && !is_command)
            add(what, "in the project", is_own_place(path) ? alarm::never : alarm::if_new, cause);
    }

    /// A tool keeps its records in node_modules, or in a folder that is named after it, as nx does in `.nx`.
    bool is_own_place(std::string_view path) const {
        return path.starts_with("./node_modules/") ||
               concat(path, '/').starts_with(concat("./.", places_.package_name, '/'));
    }

    void start(action what, std::string_view line, const seen& cause) {
        auto [program, level] = judge_command(portable(line));
        if (when_ != occasion::command && (what == action::starts_detached || !is_everyday_program(program)))
            level =
                std::max(level, what == action::starts_detached ? alarm::if_new : alarm::if_ability_is_new);
        // Nobody has asked it for that.
        if (when_ != occasion::command && level == alarm::if_new &&
            (contains(program, " ") || program == "crontab"))
            level = alarm::always;
        add(what, program.empty() ? "a program" : program, level, cause);
    }

    void dial(const std::string& host, const seen& cause) {
        has_dialled_ = true;
        auto level = alarm::always;
        if (when_ == occasion::command && !is_drop_site(host))
            level = alarm::if_ability_is_new;
        else if (when_ == occasion::install && is_release_host(host))
            level = alarm::if_new;
        add(action::dials, host.empty() ? "localhost" : portable(host), level, cause);
    }

    const run_places& places_;
    occasion when_;
    examination& result_;
    bool has_dialled_ = false;
};

} // namespace cruft::inspect
