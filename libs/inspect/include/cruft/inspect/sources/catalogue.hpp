#pragma once

#include <cruft/inspect/sources/archives.hpp>
#include <cruft/inspect/sources/release_record.hpp>
#include <cruft/registry/cache.hpp>

// The releases that an inspection meets. A release's record cannot change, and is kept between runs, so a
// lockfile that was inspected before costs no request. Ask in batches with `learn`, and then look up.
namespace cruft::inspect {

inline constexpr std::size_t max_dependencies = 5000;

struct resolved_dependencies {
    std::map<std::string, release> found{}; ///< By the names that the package uses.
    strings missing{};                      ///< Those that it needs, and that no registry has.
};

class catalogue {
public:
    catalogue(const registry::client& source, const process::cancellation& stop)
        : source_(source), stop_(stop) {}
    catalogue(const catalogue&) = delete;
    catalogue& operator=(const catalogue&) = delete;
    ~catalogue() { kept_.save(); }

    /// A dependency gets one of these, if one fits.
    void prefer(const std::set<release>& locked) { preferred_ = locked; }

    void learn_packages(const std::set<std::string>& names, registry::document_form form) {
        const bool is_full = form == registry::document_form::full;
        strings asked;
        std::vector<http::request> requests;
        for (const auto& name : names) {
            if (problems_.contains(name) ||
                (packages_.contains(name) && packages_.at(name).is_full >= is_full))
                continue;
            if (!source_.can_ask_about(name)) {
                problems_[name] =
                    source_.is_offline() ? registry::client::offline_problem : "no registry is known to ask";
                continue;
            }
            asked.push_back(name);
            requests.push_back(source_.packument_request(name, form));
        }
        auto connection = source_.connection();
        connection.on_tick = [&] { stop_.check(); };
        http::fetch_all(requests, connection, [&](std::size_t index, http::response answer) {
            const auto& name = asked[index];
            try {
                if (answer.status == 404)
                    packages_[name] = {.is_full = true};
                else if (!answer.ok())
                    problems_[name] = concat("the registry's answer for ", name, ": ", answer.failure);
                else
                    packages_[name] = read_package_record(
                        parse_json(std::move(answer.body), "the registry's answer for " + name).object(),
                        is_full);
            } catch (const error& problem) {
                problems_[name] = problem.what();
            }
        });
    }

    void learn(const std::set<release>& releases, registry::document_form form) {
        std::set<std::string> names;
        for (const auto& each : releases)
            if (const auto* known = find(each);
                known == nullptr || (form == registry::document_form::full && !known->is_full))
                names.insert(each.name);
        learn_packages(names, form);
    }

    /// Null if the registry gave no answer.
    const package_record* package(const std::string& name) const {
        const auto found = packages_.find(name);
        return found == packages_.end() ? nullptr : &found->second;
    }

    const release_record* find(const release& each) {
        const auto known = records_.find(each);
        const auto* fresh = package(each.name);
        if (fresh != nullptr && fresh->releases.contains(each.version) &&
            (known == records_.end() || known->second.is_full < fresh->is_full)) {
            auto& record = records_[each] = fresh->releases.at(each.version);
            auto stored = record;
            stored.address = without_credentials(stored.address);
            if (stored.address == record.address && (record.is_full || !kept_.find(cache_key(each))))
                kept_.add(cache_key(each), trim(json_line(to_json(stored))));
            return &record;
        }
        return known != records_.end() ? &known->second : recall(each);
    }

    std::string problem_with(const release& each) const {
        return problems_.contains(each.name) ? problems_.at(each.name)
                                             : concat("the registry has no ", each.label());
    }

    archive_source archive_of(const release& each) {
        const auto* known = find(each);
        return known == nullptr
                   ? archive_source()
                   : archive_source{each.name, source_.address_at_registry(known->address, each.name),
                                    known->integrity};
    }

    /// Learns all that these lead to, level by level. Afterwards `resolve` and `closure_of` ask no server.
    void learn_dependencies(std::vector<wanted_dependency> level) {
        for (std::set<release> seen; !level.empty() && seen.size() < 10 * max_dependencies;) {
            std::set<std::string> names;
            std::set<release> locked;
            for (const auto& each : level) {
                const auto real = real_of(each);
                if (const auto chosen = preferred_for(real))
                    locked.insert(*chosen);
                else if (packages::source_of(real.spec) == packages::source::registry &&
                         (!each.is_optional || may_suit(real.name)))
                    names.insert(real.name);
            }
            for (const auto& each : locked)
                if (find(each) == nullptr && may_suit(each.name))
                    names.insert(each.name);
            learn_packages(names, registry::document_form::abbreviated);
            for (const auto& entry : resolve_each(std::exchange(level, {})))
                if (seen.insert(entry).second)
                    std::ranges::copy(find(entry)->dependencies, std::back_inserter(level));
        }
    }

    resolved_dependencies resolve(const std::vector<wanted_dependency>& wanted) {
        resolved_dependencies all;
        for (const auto& each : wanted) {
            const auto chosen = choose(real_of(each));
            const auto* record = chosen ? find(*chosen) : nullptr;
            if (record != nullptr && (record->suits_this_machine || !each.is_optional))
                all.found[each.name] = *chosen;
            else if (!each.is_optional && !each.is_peer)
                all.missing.push_back(concat(each.name, '@', without_credentials(each.spec)));
        }
        return all;
    }

    resolved_dependencies dependencies_of(const release& each) { return resolve(find(each)->dependencies); }

    /// Each release that these lead to, with the one that first leads to it. That is empty for a direct one.
    std::map<release, release> closure_of(const std::vector<wanted_dependency>& wanted) {
        std::map<release, release> all;
        std::deque<std::pair<release, resolved_dependencies>> queue{{{}, resolve(wanted)}};
        for (; !queue.empty(); queue.pop_front())
            for (const auto& entry : queue.front().second.found)
                if (all.size() < max_dependencies && all.emplace(entry.second, queue.front().first).second)
                    queue.emplace_back(entry.second, dependencies_of(entry.second));
        return all;
    }

private:
    static packages::wanted_package real_of(const wanted_dependency& each) {
        return packages::wanted_package{each.name, each.spec}.real();
    }

    /// A package for each platform has a long document, and its name tells which are not worth asking for.
    static bool may_suit(std::string_view name) {
        const auto own = packages::this_platform();
        const auto plain = replace_all(name, "/", "-");
        const auto words = split(plain, '-');
        const auto names_other = [&](std::initializer_list<std::string_view> all, std::string_view ours) {
            return !includes(words, ours) &&
                   std::ranges::any_of(all, [&](std::string_view word) { return includes(words, word); });
        };
        return !names_other({"darwin", "win32", "linux", "android", "freebsd", "openbsd", "netbsd", "sunos",
                             "aix", "openharmony"},
                            own.os) &&
               !names_other(
                   {"x64", "arm64", "arm", "ia32", "ppc64", "s390x", "riscv64", "loong64", "mips64el"},
                   own.cpu);
    }

    std::vector<release> resolve_each(const std::vector<wanted_dependency>& wanted) {
        std::vector<release> all;
        for (const auto& each : wanted)
            for (const auto& entry : resolve({each}).found)
                all.push_back(entry.second);
        return all;
    }

    std::optional<release> preferred_for(const packages::wanted_package& wanted) const {
        const auto range = packages::range::parse(wanted.spec);
        std::optional<release> best;
        for (auto each = preferred_.lower_bound({wanted.name, ""});
             each != preferred_.end() && each->name == wanted.name; ++each)
            if (const auto number = packages::version::parse(each->version);
                number && (!range || range->admits(*number)) &&
                (!best || number > packages::version::parse(best->version)))
                best = *each;
        return best;
    }

    std::optional<release> choose(const packages::wanted_package& wanted) const {
        if (packages::source_of(wanted.spec) != packages::source::registry)
            return std::nullopt;
        if (auto locked = preferred_for(wanted))
            return locked;
        const auto* known = package(wanted.name);
        const auto version = known != nullptr ? known->version_for(wanted.spec) : std::nullopt;
        return version ? std::optional(release{wanted.name, *version}) : std::nullopt;
    }

    const release_record* recall(const release& each) try {
        const auto text = kept_.find(cache_key(each));
        return text ? &records_
                           .emplace(each, read_as<release_record>(
                                              parse_json(std::string(*text), "the cache").object()))
                           .first->second
                    : nullptr;
    } catch (const error&) {
        return nullptr;
    }

    std::string cache_key(const release& each) const {
        const auto registry = source_.settings().registry_of(each.name);
        return concat(registry ? without_credentials(registry->url) : "", ' ', each.label());
    }

    const registry::client& source_;
    const process::cancellation& stop_;
    registry::cache kept_{"release-records"};
    std::set<release> preferred_;
    std::map<std::string, package_record> packages_;
    std::map<std::string, std::string> problems_;
    std::map<release, release_record> records_;
};

} // namespace cruft::inspect
