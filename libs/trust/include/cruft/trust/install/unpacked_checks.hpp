#pragma once

#include <cruft/core/thread_pool.hpp>
#include <cruft/trust/checks/installed_tree.hpp>
#include <cruft/trust/install/aftermath.hpp>
#include <cruft/trust/install/global_commands.hpp>
#include <cruft/trust/install/planted_commands.hpp>
#include <cruft/trust/install/script_events.hpp>
#include <cruft/trust/install/unlisted_packages.hpp>

// What can only be checked once the packages are unpacked. Read `run` first.
namespace cruft::trust {

class unpacked_checks {
public:
    /// It must be made before the manager starts.
    unpacked_checks(const installer& job, aftermath& found, const global_commands& earlier)
        : job_(job), found_(found), earlier_(earlier) {}

    void run(const modules_snapshot& installed, const std::vector<fs::path>& unpacked,
             const new_links& linked, const std::vector<script_event>& events) {
        read_manifests(unpacked);
        if (const auto& rules = judged_.rules;
            rules && !rules->only_skips && !request_.lockfile_gives_folders)
            check_bundles(*rules, installed, events);
        check_unpacked_tree(unpacked, linked);
        check_unpacked_identity();
        if (!request_.only_removes)
            check_installed_commands();
    }

private:
    void read_manifests(const std::vector<fs::path>& unpacked) {
        for (const auto& folder : unpacked)
            unpacked_[folder];
        for_each_in_parallel(unpacked.size(), [&](std::size_t index) {
            unpacked_.at(unpacked[index]) = installed_manifest(unpacked[index]);
        });
    }

    void check_planted_commands(const std::vector<command_provider>& providers) {
        if (!result_.enforced.blocks_anything())
            return;
        for (const auto& name :
             remove_planted_commands(judged_.tree, providers, started_, request_.commands_are_scripts)) {
            found_.block();
            result_.risks.push_back(risk_at(
                judged_.tree, root_id,
                {.kind = risk_kind::command_takeover,
                 .severity = severity::high,
                 .reason = concat("a script left the command \"", name,
                                  "\" in node_modules/.bin, which no package declares; it was removed"),
                 .next_action = "find which of the scripts that ran did that, and remove its package"}));
        }
    }

    /// Whoever has approved a release for its script was shown only the commands that its registry lists.
    bool is_unannounced(const takeover& taken) const {
        const auto& entry = judged_.tree[taken.id];
        const auto folder = request_.project.root / entry.folder;
        const auto content = installed_manifest(folder);
        if (entry.origin != source::registry || includes(entry.bins, taken.command) || !content ||
            install_scripts_of(*content, role::dependency, folder).commands.empty())
            return false;
        const auto published =
            registry::lookup({job_.registries(), request_.is_offline}).manifests_of({entry.as_release()});
        return published.empty() || !includes(published.begin()->second.bins, taken.command);
    }

    /// A package's files can declare commands that its registry did not, and its script can add some.
    void check_installed_commands() {
        const auto& tree = judged_.tree;
        const auto providers = command_providers(tree, [&](package_id id) {
            const auto folder = request_.project.root / tree[id].folder;
            const auto commands_in = [&](const std::optional<manifest>& content) {
                return content ? bins_of(*content, folder) : strings();
            };
            if (const auto read = unpacked_.find(folder); read != unpacked_.end())
                return commands_in(read->second);
            return tree[id].folder.empty() ? strings() : commands_in(installed_manifest(folder));
        });
        check_planted_commands(providers);
        auto programs = programs_for(request_, found_.outcome().changes);
        if (programs.is_global())
            programs.is_anothers = [&](const std::string& name, const package& entry) {
                const auto is_other = [&](const std::string& owner) { return is_another(owner, entry); };
                return is_anothers_command(name, entry) ||
                       (entry.origin != source::local &&
                        std::ranges::any_of(earlier_.replaced_owners(name), is_other));
            };
        const auto takeovers = find_takeovers(tree, providers, programs);
        const script_survey none;
        for (auto found :
             takeover_risks(tree, takeovers, {none, judged_.decisions, judged_.mismatched, result_.advice})) {
            if (found.waived && std::ranges::any_of(takeovers, [&](const takeover& each) {
                    return tree.subject(each.id) == found.subject && is_unannounced(each);
                })) {
                found.waived.reset();
                found.reason += ", and the registry does not confirm that it declares it";
                found.next_action = "remove the package";
            }
            result_.risks.push_back(found);
            found_.outcome().blocked_late |= result_.blocks(found);
            for (const auto& each : takeovers)
                if (result_.blocks(found) && tree.subject(each.id) == found.subject) {
                    remove_command(each, tree, request_);
                    found_.reject_places_of(each.id);
                }
        }
    }

    /// A manager takes an archive from its cache by the hash alone, so an entry with another package's hash
    /// gets that package. A few honest ones have another name inside too, so the registry settles it.
    void check_unpacked_identity() {
        const auto& tree = judged_.tree;

        std::vector<package_id> ids;
        std::vector<const package*> entries;
        for (package_id id = 1; id < tree.size(); ++id) {
            const auto& entry = tree[id];
            const auto read = unpacked_.find(request_.project.root / entry.folder);
            if (entry.origin != source::registry || entry.integrity.empty() || read == unpacked_.end())
                continue;
            const auto& content = read->second;
            // Where the lockfile gives no folders, a peer may lie where a dependency of the same name was
            // expected.
            const auto is_unpacked = [&](const package& each) {
                return each.name == content.value().name &&
                       same_version(content.value().version, each.version);
            };
            if (content && !is_unpacked(entry) &&
                (request_.lockfile_gives_folders || content->name != entry.name ||
                 std::ranges::none_of(tree.lock.packages, is_unpacked))) {
                ids.push_back(id);
                entries.push_back(&entry);
            }
        }
        if (ids.empty())
            return;
        const auto results =
            registry::lookup({job_.registries(), request_.is_offline}).compare_hashes(entries);
        for (std::size_t i = 0; i < ids.size(); ++i) {
            if (results[i] == hash_comparison::confirmed)
                continue;
            result_.risks.push_back(risk_at(
                tree, ids[i],
                {.kind = risk_kind::lockfile_mismatch,
                 .severity = severity::critical,
                 .reason =
                     "another package was unpacked for it, and your registry does not confirm its integrity",
                 .next_action = "find who changed this entry; to renew it, delete it from the lockfile and "
                                "install again"}));
            if (result_.blocks(result_.risks.back())) {
                found_.block();
                found_.reject_places_of(ids[i]);
            }
        }
    }

    /// Then it came in another package's archive, or was made by that one's script.
    bool is_bundled(const fs::path& folder) const {
        const auto holder =
            found_.places.empty() ? std::nullopt : package_around(folder, request_.project.root);
        return holder && (!found_.places.contains(folder) ||
                          installed_manifest(*holder).value_or(manifest()).bundles_dependencies);
    }

    void check_bundles(const script_rules& rules, const modules_snapshot& installed,
                       const std::vector<script_event>& events) {
        const auto earlier = std::ranges::find_if(
            events, [](const script_event& each) { return each.about_bundles.has_value(); });
        const auto found = earlier != events.end() ? earlier->about_bundles
                                                   : objection_to_unpacked(rules, installed.folders());
        if (!found)
            return;
        if (found->holder.empty())
            throw error(failure::unavailable, found->reason,
                        ". They are unpacked; remove node_modules, or run the command again");
        found_.block();
        found_.unwanted.push_back(found->holder);
        const auto named = std::ranges::find_if(rules.entries, [&](const script_rule& each) {
            return includes(each.installed_as, folder_name(found->holder));
        });
        const auto by_name = named != rules.entries.end() ? named->id : root_id;
        result_.risks.push_back(
            risk_at(judged_.tree,
                    found_.places.contains(found->holder) ? found_.places.at(found->holder).front() : by_name,
                    {.kind = risk_kind::known_malicious_advisory,
                     .severity = severity::critical,
                     .reason = found->reason,
                     .next_action = "choose another release"}));
    }

    void check_unpacked_tree(const std::vector<fs::path>& unpacked, new_links linked) {
        std::erase_if(linked, [&](const auto& each) {
            return includes(request_.linked_names, folder_name(each.first)) ||
                   is_within_any(each.second, request_.linked) ||
                   (request_.deployment && is_within(each.second, *request_.deployment));
        });
        installed_facts facts{
            {}, unpacked.empty() ? std::nullopt : job_.installed_tree(), result_.advice.manager, linked};
        facts.is_on_own_registry = [registries = job_.registries()](const package& found) {
            return registries.is_own_address(found.name, found.resolved);
        };
        std::set<fs::path, by_text> recorded;
        if (facts.record)
            for (const auto& entry : facts.record->packages)
                recorded.insert(request_.project.root / entry.folder);
        for (const auto& folder : unpacked)
            facts.unpacked.push_back({folder, recorded.contains(folder) || is_bundled(folder)
                                                  ? std::nullopt
                                                  : unpacked_.at(folder)});
        const auto found = check_installed_tree(judged_.tree, facts);
        result_.checks.push_back(found.summary);
        found_.unwanted.insert(found_.unwanted.end(), found.unjudged.begin(), found.unjudged.end());
        found_.outcome().blocked_late |= result_.enforced.blocks_anything() && !found.unjudged.empty();
    }

    const installer& job_;
    aftermath& found_;
    const global_commands& earlier_;
    const install_request& request_ = found_.request;
    judged_install& judged_ = found_.judged;
    report& result_ = judged_.result;
    std::map<fs::path, std::optional<manifest>, by_text> unpacked_;
    std::int64_t started_ = std::chrono::nanoseconds((now() - std::chrono::seconds(1)).time_since_epoch())
                                .count(); ///< A file's clock lags.
};

} // namespace cruft::trust
