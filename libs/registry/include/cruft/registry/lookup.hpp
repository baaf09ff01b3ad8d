#pragma once

#include <cruft/packages/lockfile.hpp>
#include <cruft/registry/cache.hpp>
#include <cruft/registry/client.hpp>
#include <cruft/registry/hash_comparison.hpp>

// The two questions that checks have for a registry, answered from the cache where it can: is this entry your
// release, and is this release old enough? No document is fetched twice in the same form.
namespace cruft::registry {

/// When a release was published. If it is known to be old enough, the time may be a later one.
using publication_times = std::map<release, instant>;

class lookup {
public:
    explicit lookup(client source) : client_(std::move(source)) {}

    const packages::registry_settings& settings() const { return client_.settings(); }

    /// All that has been fetched so far.
    const answers& known() const { return known_; }

    /// Their whole manifests, which are then in `known`.
    std::map<release, packages::manifest> manifests_of(const std::set<release>& releases) {
        fetch(releases, document_form::full);
        std::map<release, packages::manifest> manifests;
        for (const auto& each : releases)
            if (const auto found = known_.published.find(each); found != known_.published.end())
                manifests.emplace(each, found->second.content);
        return manifests;
    }

    std::vector<hash_comparison> compare_hashes(const std::vector<const packages::package*>& entries) {
        if (entries.empty())
            return {};
        cache confirmed("confirmed-hashes");
        if (client_.is_offline() && confirmed.empty()) {
            known_.problem = client::offline_problem;
            return {entries.size(), hash_comparison::not_asked};
        }
        const auto key_of = [&](const packages::package& entry) {
            return concat(cache_key(entry.as_release()), ' ', entry.integrity, ' ',
                          has_comparable_hash(entry) ? "" : without_credentials(entry.resolved));
        };
        std::set<release> unknown, weakly_hashed;
        for (const auto* entry : entries)
            if (!confirmed.find(key_of(*entry)))
                unknown.insert(entry->as_release());
        fetch(unknown, document_form::abbreviated);
        for (const auto* entry : entries)
            if (const auto found = known_.published.find(entry->as_release());
                found != known_.published.end() && unknown.contains(found->first) &&
                !packages::agrees_with(found->second.integrity, entry->integrity).has_value())
                weakly_hashed.insert(found->first);
        client_.hash_archives(weakly_hashed, known_);
        std::vector<hash_comparison> results;
        for (const auto* entry : entries) {
            results.push_back(confirmed.find(key_of(*entry)) ? hash_comparison::confirmed : compare(*entry));
            if (results.back() == hash_comparison::confirmed)
                confirmed.add(key_of(*entry), "");
        }
        confirmed.save();
        return results;
    }

    /// A release is old enough if it was published before `limit`. One whose time is not known is left out.
    publication_times times_of(const std::set<release>& releases, instant limit) {
        if (releases.empty())
            return {};
        cache kept("publication-times");
        publication_times times;
        auto unknown = releases;
        // A time with `<` before it is only one by which the release existed.
        const auto take = [&](const release& each, std::string_view text) {
            const auto time = parse_instant(without_prefix(text, "<"));
            const bool settles = time && (!text.starts_with('<') || *time <= limit);
            if (settles)
                times[each] = time.value();
            return settles;
        };
        std::erase_if(unknown, [&](const release& each) {
            return take(each, kept.find(cache_key(each)).value_or(""));
        });
        for (const auto form : {document_form::abbreviated, document_form::full}) {
            fetch(unknown, form);
            std::erase_if(unknown, [&](const release& each) {
                const auto found = known_.published.find(each);
                if (found == known_.published.end())
                    return true;
                const auto& [time, no_later_than, integrity, archive, content] = found->second;
                const auto earlier =
                    parse_instant(without_prefix(kept.find(cache_key(each)).value_or(""), "<"));
                const auto text =
                    time ? format_instant(*time)
                         : '<' + format_instant(std::min(no_later_than, earlier.value_or(no_later_than)));
                kept.add(cache_key(each), text);
                return take(each, text);
            });
        }
        kept.save();
        return times;
    }

private:
    static bool has_comparable_hash(const packages::package& entry) {
        return entry.integrity.starts_with("sha");
    }

    std::string cache_key(const release& each) const {
        const auto registry = settings().registry_of(each.name);
        return concat(registry ? without_credentials(registry->url) : "", ' ', each.label());
    }

    void fetch(std::set<release> releases, document_form form) {
        std::erase_if(releases, [&](const release& each) {
            const auto earlier = fetched_.find(each);
            return earlier != fetched_.end() && earlier->second >= form;
        });
        for (const auto& each : releases)
            fetched_[each] = form;
        known_.merge(client_.ask(releases, form));
    }

    hash_comparison compare(const packages::package& entry) const {
        const auto found = known_.published.find(entry.as_release());
        if (known_.absent.contains(entry.as_release()))
            return hash_comparison::absent;
        if (found == known_.published.end())
            return client_.can_ask_about(entry.name) ? hash_comparison::unanswered
                                                     : hash_comparison::not_asked;
        // Without a hash, only the registry's own address for the release shows what will be fetched.
        if (!has_comparable_hash(entry) && before(entry.resolved, "#") == found->second.archive)
            return hash_comparison::confirmed;
        if (!has_comparable_hash(entry) && !entry.integrity.empty())
            return hash_comparison::unanswered;
        const auto agrees = packages::agrees_with(found->second.integrity, entry.integrity);
        if (!agrees)
            return hash_comparison::unanswered;
        return *agrees ? hash_comparison::confirmed : hash_comparison::differs;
    }

    client client_;
    answers known_;
    std::map<release, document_form> fetched_;
};

} // namespace cruft::registry
