#pragma once

#include <cruft/npm/lockfile.hpp>
#include <cruft/npm/project.hpp>

// package-lock.json and npm-shrinkwrap.json, versions 1 to 4.
namespace cruft::npm {

namespace detail {

inline constexpr std::string_view modules_step = "node_modules/";

inline bool is_installed_place(std::string_view place) {
    return place.starts_with(modules_step) || contains(place, "/node_modules/");
}

class package_lock_reader {
public:
    lockfile read(const node& root, const project& owner) {
        const node version = root["lockfileVersion"], packages = root["packages"];
        lock_.version = version.text();
        lock_.is_known_version = is_one_of(lock_.version, {"", "1", "2", "3", "4"});
        places_.set("", 0);
        if (packages) {
            for (const node entry : packages.members())
                read_entry(entry);
        } else if (is_one_of(lock_.version, {"", "1"})) {
            if (!version && !root["dependencies"])
                root.reject(
                    "neither \"lockfileVersion\" nor \"dependencies\" is here, so this is no npm lockfile");
            for (const auto& declared : owner.top().dependencies)
                wishes_.push_back({0, declared.wanted.name, declared.wanted.spec});
            read_nested(root["dependencies"], "");
        } else {
            root.reject("lockfileVersion ", lock_.version, lock_.is_known_version ? "" : " is unknown, and",
                        " has no \"packages\"");
        }
        follow_links();
        grant_wishes();
        find_bundlers();
        return std::move(lock_);
    }

private:
    struct wish {
        package_id by;
        std::string_view name;
        std::string_view spec;
        bool is_required = false;
    };

    void add_wishes(package_id by, const node& field, const node& optional) {
        for (const node entry : field.members())
            wishes_.push_back(
                {by, entry.key(), entry.text(), field.key() == "dependencies" && !optional[entry.key()]});
    }

    /// A later entry for the same place replaces the earlier, as it does for npm.
    package_id place_entry(package entry) {
        const auto id = places_.find(entry.place).value_or(lock_.size());
        places_.set(entry.place, id);
        lock_.packages.resize(std::max(lock_.size(), id + 1));
        lock_.packages[id] = std::move(entry);
        return id;
    }

    static strings one_or_many(const node& field) {
        return field.is(node_kind::string) ? strings{field.string()} : field.string_list();
    }

    static void read_field(const node& field, package& entry) {
        const auto key = field.key();
        if (key == "version")
            entry.version = field.text();
        else if (key == "resolved")
            entry.resolved = field.is_false() ? "" : field.text();
        else if (key == "integrity")
            entry.integrity = field.text();
        else if (key == "name" && !field.text().empty())
            entry.name = field.text();
        else if (key == "hasInstallScript" && field && !field.is_false())
            entry.scripts = script_flag::present;
        else if (key == "dev")
            entry.dev = field.is_true();
        else if (key == "optional")
            entry.optional = field.is_true();
        else if (key == "bin")
            entry.bins = read_bins(field, entry.name);
        else if (key == "os")
            entry.os = one_or_many(field);
        else if (key == "cpu")
            entry.cpu = one_or_many(field);
        else if ((key == "inBundle" || key == "bundled") && field.is_true())
            entry.is_in_archive = true;
    }

    static package read_fields(const node& item, std::string place, script_flag unflagged) {
        if (!item.is(node_kind::object))
            item.reject("the entry \"", item.key(), "\" must be an object");
        package entry{.place = std::move(place), .line = item.line(), .scripts = unflagged};
        entry.name = after_last(entry.place, is_installed_place(entry.place) ? modules_step : "/");
        for (const node field : item.members())
            read_field(field, entry);
        return entry;
    }

    void read_entry(const node& item) {
        const auto steps = concat('/', without_prefix(trim(item.key(), "./"), "/"), '/');
        if (is_installed_place(item.key()) &&
            (is_devious_path(steps) || contains(steps, "//") || item.key().starts_with("./") ||
             item.key().ends_with('/') || item.key().ends_with("/.") || item.key().ends_with("/..")))
            item.reject("\"", item.key(), "\" is not a plain path");
        auto entry = read_fields(item, std::string(item.key()), script_flag::absent);
        if (item["link"].is_true()) {
            links_.push_back(std::move(entry));
            return;
        }
        if (is_installed_place(entry.place))
            classify_by_address(entry);
        else
            entry.from = source::local;
        // npm also takes a spec in the place of the version.
        if (entry.from == source::registry && entry.resolved.empty())
            read_version_as_spec(entry);
        const auto id = place_entry(std::move(entry));
        for (const node field : item.members())
            if (is_one_of(field.key(),
                          {"dependencies", "optionalDependencies", "peerDependencies", "devDependencies"}))
                add_wishes(id, field, item["optionalDependencies"]);
            else if (field.key() == "bundleDependencies" && field.is(node_kind::array))
                bundles_.emplace_back(id, field.string_list());
    }

    static void read_version_as_spec(package& entry) {
        if (entry.version.starts_with("npm:")) {
            auto real = wanted_package{entry.name, entry.version}.real();
            entry.name = std::move(real.name);
            entry.version = std::move(real.spec);
        } else if (const auto from = source_of(entry.version); from != source::registry) {
            entry.from = from;
            entry.resolved = std::exchange(entry.version, "");
        }
    }

    /// Version 1 nests its entries as node_modules does, and has no script flags.
    void read_nested(const node& dependencies, const std::string& prefix) {
        for (const node item : dependencies.members()) {
            auto entry = read_fields(item, concat(prefix, modules_step, item.key()), script_flag::unknown);
            read_version_as_spec(entry);
            if (entry.from == source::local) {
                entry.resolved = without_prefix(entry.resolved, "file:");
                links_.push_back(entry);
                entry.place = std::exchange(entry.resolved, "");
            } else if (entry.from == source::registry) {
                classify_by_address(entry);
            }
            const auto below = entry.place + '/';
            const auto id = place_entry(std::move(entry));
            if (item["requires"].is(node_kind::object))
                add_wishes(id, item["requires"], item.missing());
            read_nested(item["dependencies"], below);
        }
    }

    void follow_links() {
        for (const auto& link : links_) {
            const auto known = places_.find(link.resolved);
            const auto target =
                known ? *known
                      : place_entry({.from = source::local, .place = link.resolved, .line = link.line});
            auto& entry = lock_.packages[target];
            if (entry.from == source::local &&
                (entry.name.empty() || entry.name == after_last(entry.place, "/")) && target != 0)
                entry.name = link.name;
            places_.set(link.place, target);
        }
    }

    /// Looks in each node_modules on the way up, as Node does.
    std::optional<package_id> resolve(std::string_view place, std::string_view name) {
        for (;; place = contains(place, "/") ? place.substr(0, place.rfind('/')) : "") {
            if (place.ends_with("node_modules"))
                continue;
            probe_.assign(place).append(place.empty() ? "" : "/").append(modules_step).append(name);
            if (const auto found = places_.find(probe_); found || place.empty())
                return found;
        }
    }

    void grant_wishes() {
        for (const auto& [by, name, spec, is_required] : wishes_) {
            const auto target = resolve(lock_.packages[by].place, name);
            if (const auto& asker = lock_.packages[by]; !target && is_required &&
                                                        asker.from != source::local && !asker.optional &&
                                                        !asker.is_in_archive)
                lock_.missing.push_back(concat(name, " for ", asker.label()));
            if (!target)
                continue;
            lock_.packages[by].dependencies.push_back({std::string(name), std::string(spec), *target});
            auto& entry = lock_.packages[*target];
            if (entry.from == source::registry && !spec.empty() && spec == entry.resolved)
                entry.from = source::tarball;
        }
    }

    /// npm does not go by an entry's flag, but by what the package around it lists and what those depend on.
    void find_bundlers() {
        for (const auto& [bundler, names] : bundles_) {
            const auto& outer = lock_.packages[bundler];
            std::vector<package_id> pending;
            for (const auto& name : outer.from == source::local ? strings() : names)
                if (const auto found = resolve(outer.place, name))
                    pending.push_back(*found);
            while (!pending.empty()) {
                auto& entry = lock_.packages[pending.back()];
                pending.pop_back();
                if (entry.bundled_in || !entry.place.starts_with(outer.place + '/'))
                    continue;
                entry.bundled_in = outer.bundled_in.value_or(bundler);
                for (const auto& link : entry.dependencies)
                    pending.push_back(link.target);
            }
        }
    }

    std::vector<std::pair<package_id, strings>> bundles_;
    lockfile lock_;
    entry_keys places_;
    std::vector<package> links_;
    std::vector<wish> wishes_;
    std::string probe_;
};

} // namespace detail

inline lockfile read_package_lock(std::string text, const std::string& name, const project& owner) {
    return detail::package_lock_reader().read(parse_json(std::move(text), name).object(), owner);
}

} // namespace cruft::npm
