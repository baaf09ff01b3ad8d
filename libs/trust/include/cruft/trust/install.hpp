#pragma once

#include <cruft/npm/pin.hpp>
#include <cruft/trust/aftermath.hpp>
#include <cruft/trust/preflight.hpp>
#include <cruft/trust/script_shell.hpp>

// Installing the tree that was judged, and no other.
namespace cruft::trust {

class installation {
public:
    installation(const npm::install_request& request, judged_install& judged)
        : request_(request), judged_(judged), result_(judged.result) {}

    /// Adds what happens to the report. npm's stdout goes to `output`.
    process::outcome run(int output) {
        const auto shell = result_.enforcing ? std::optional<script_shell>(judged_.rules) : std::nullopt;
        const modules_snapshot earlier(request_.owner);
        auto npm = launch(shell);
        npm.streams[1] = output;
        put_judged_files();
        const auto ended = process::supervise(npm);
        result_.install.value().npm_status = ended.shell_status();

        const modules_snapshot later(request_.owner);
        const auto unpacked = later.unpacked_since(earlier);
        std::vector<fs::path> unwanted;
        if (shell)
            take_events(shell->events(), unwanted);
        take_strays(unpacked, unwanted);
        if (result_.install.value().blocked_late) {
            // What npm added for the sake of a blocked package goes with it, unless the lockfile already had
            // it.
            std::ranges::copy_if(unpacked, std::back_inserter(unwanted), [&](const fs::path& folder) {
                return !earlier.has(folder) && is_added(folder);
            });
            remove_packages(unwanted, request_.owner.root, request_.is_global());
        }
        settle_files(ended.succeeded() || later.was_completed_since(earlier));
        tidy(result_);
        if (ended.how == process::outcome::ending::not_started)
            throw process::start_failure(npm.program.native(), ended.value);
        return ended;
    }

private:
    process::launch launch(const std::optional<script_shell>& shell) const {
        auto line = npm::pinned_command(request_, judged_.packages.lock);
        if (!shell)
            return request_.npm.launch(line.words());
        line.set("script-shell", shell->program().native());
        auto npm = request_.npm.launch(line.words());
        npm.variables = environment::current();
        // What an outer npm says of its own script must not be taken for word of ours.
        npm.variables->unset_if([](std::string_view name) {
            return is_one_of(name, {"npm_package_integrity", "_PACOTE_NO_PREPARE_"});
        });
        npm::pin_programs(*npm.variables, request_.settings.without_project());
        return npm;
    }

    static bool is_manifest(const fs::path& path) { return path.filename() == "package.json"; }

    /// An install saves package.json last, as npm does. An update would write its old ranges into the
    /// lockfile.
    bool goes_first(const fs::path& path) const {
        return !is_manifest(path) || request_.line.action == npm::verb::update;
    }

    void put_judged_files() const {
        for (const auto& [path, text] : judged_.files_before)
            if (read_if_present(path) != text)
                throw error(failure::unavailable, path,
                            " changed while the install was being judged; run it again");
        for (const auto& [path, text] : judged_.files_after)
            if (goes_first(path))
                put(path, text);
    }

    static void put(const fs::path& path, const std::optional<std::string>& text) {
        if (read_if_present(path) == text)
            return;
        if (!text)
            return remove_file(path);
        make_folders(path.parent_path());
        write_file(path, *text);
    }

    /// Leaves the manifests and lockfiles as the user's own command would have, or as they were after a
    /// block.
    void settle_files(bool is_installed) const {
        for (const auto& [path, old] : judged_.files_before) {
            const auto judged = judged_.files_after.find(path);
            const bool is_saved =
                is_installed && (is_manifest(path) ? request_.saves_manifests() : request_.saves_lockfile());
            const bool is_judged = judged != judged_.files_after.end();
            if (result_.install.value().blocked_late || (is_judged && goes_first(path) && !is_saved))
                put(path, old);
            else if (is_judged && !goes_first(path) && is_saved && read_if_present(path) == old)
                put(path, judged->second);
        }
    }

    bool is_added(const fs::path& folder) const {
        const auto content = npm::installed_manifest(folder);
        return content && std::ranges::any_of(result_.install.value().changes, [&](const change& step) {
                   return step.name == content->name && !step.to.empty();
               });
    }

    risk late_risk(const script_event& event) const {
        const auto& fact = event.fact;
        const policy::rating rated{risk_kind::lifecycle_script, severity::medium};
        if (!event.id)
            return {
                rated,
                fact.subject,
                concat("it was not in the judged tree; ", describe_commands({{fact.event, fact.command}})),
                "run the install again",
                {},
                {event.folder.native()}};
        const auto word = approval_word(judged_.packages, *event.id);
        auto found = judged_.packages.risk_at(
            *event.id, rated,
            concat("no metadata announced ", describe_commands({{fact.event, fact.command}})),
            approve_command({word}, request_.is_global()));
        found.approval = word;
        return found;
    }

    void take_events(const std::vector<script_event>& events, std::vector<fs::path>& unwanted) {
        result_.scripts.clear();
        for (const auto& event : events) {
            result_.scripts.push_back(event.fact);
            if (event.fact.fate != script_fate::blocked || event.was_approved)
                continue;
            result_.install.value().blocked_late = true;
            result_.risks.push_back(late_risk(event));
            if (npm::names_native_tool(event.fact.command)) {
                result_.risks.push_back(late_risk(event));
                result_.risks.back().rated.kind = risk_kind::native_addon;
            }
            // npm may have put the earlier version back in its place.
            const auto status = status_of(event.folder);
            const bool is_unpacked =
                is_within(event.folder, request_.owner.root) &&
                contains(event.folder.lexically_relative(request_.owner.root).native(), "node_modules/");
            if (status && status->st_ino == event.inode && is_unpacked &&
                !(event.id && judged_.packages[*event.id].from == source::local))
                unwanted.push_back(event.folder);
        }
    }

    void take_strays(const std::vector<fs::path>& unpacked, std::vector<fs::path>& unwanted) {
        strings subjects;
        for (const auto& stray : find_strays(judged_.packages, unpacked, request_.is_global())) {
            subjects.push_back(stray.subject);
            unwanted.push_back(stray.folder);
        }
        const auto reason = subjects.empty()
                                ? "what npm unpacked is what was judged"
                                : concat("npm installed what was not judged: ", join_some(subjects));
        result_.checks.push_back(counted_check(policy::check_name::installed_tree,
                                               unpacked.size() - subjects.size(), subjects.size(), reason));
        result_.install.value().blocked_late |= result_.enforcing && !subjects.empty();
    }

    const npm::install_request& request_;
    judged_install& judged_;
    report& result_;
};

} // namespace cruft::trust
