#pragma once

#include <cruft/managers/vocabulary.hpp>
#include <cruft/packages/overrides.hpp>

// package-lock.json and npm-shrinkwrap.json, versions 1 to 4. An entry lies under the path of its folder, and
// a dependency is found as Node finds it.
namespace cruft::managers::npm {

inline lockfile_format lockfile_format_of_npm() {
    return {.name = "npm",
            .overrides = {override_field::overrides},
            .has_folders = true,
            .holds_to_ranges = true};
}

namespace detail {

/// npm writes only plain names there, and on removing the package deletes whatever a name leads to.
inline strings read_locked_bins(const document_node& field, std::string_view package_name) {
    for (const document_node command : object_or_null(field).members())
        if (includes(split(command.key(), '/'), ".."))
            command.reject("the command \"", command.key(), "\" is a path and no name");
    return read_bins(field, package_name);
}

inline constexpr std::string_view modules_step = "node_modules/";

inline bool is_in_node_modules(std::string_view folder) {
    return folder.starts_with(modules_step) || contains(folder, "/node_modules/");
}

inline bool is_plain_path(std::string_view folder) {
    const auto steps = concat('/', without_prefix(trim(folder, "./"), "/"), '/');
    return !contains(steps, "/./") && !contains(steps, "/../") && !contains(steps, "//") &&
           before_any(folder, "\\\t\r\n") == folder && !folder.starts_with("./") && !folder.ends_with('/') &&
           !folder.ends_with("/.") && !folder.ends_with("/..");
}

inline strings one_or_many(const document_node& field) {
    return field.is(node_kind::string) ? strings{field.string()} : field.string_list();
}

inline void read_field(const document_node& field, package& entry) {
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
    else if (key == "scripts" && field)
        entry.has_script_texts = true;
    else if (key == "dev")
        entry.dev = field.is_true();
    else if (key == "optional")
        entry.optional = entry.is_conditional = field.is_true();
    else if (key == "bin")
        entry.bins = read_locked_bins(field, entry.name);
    else if (key == "os")
        entry.platforms.os = one_or_many(field);
    else if (key == "cpu")
        entry.platforms.cpu = one_or_many(field);
    else if (key == "libc")
        entry.platforms.libc = one_or_many(field);
    else if ((key == "inBundle" || key == "bundled") && field.is_true())
        entry.claims_bundled = true;
}

inline package read_fields(const document_node& item, std::string folder, script_flag unflagged) {
    if (!item.is(node_kind::object))
        item.reject("the entry \"", item.key(), "\" must be an object");
    package entry{.folder = std::move(folder), .line = item.line(), .scripts = unflagged};
    entry.name = after_last(entry.folder, is_in_node_modules(entry.folder) ? modules_step : "/");
    for (const document_node field : item.members())
        read_field(field, entry);
    return entry;
}

/// Version 1 has a spec in the place of the version for an alias and for what is no registry's, and npm takes
/// that in the later versions too.
inline void read_version_as_spec(package& entry) {
    if (entry.version.starts_with("npm:")) {
        auto real = wanted_package{entry.name, entry.version}.real();
        entry.name = std::move(real.name);
        entry.version = std::move(real.spec);
    } else if (const auto origin = source_of(entry.version); origin != source::registry) {
        entry.origin = origin;
        entry.resolved = std::exchange(entry.version, "");
    }
}

class lockfile_reader {
public:
    explicit lockfile_reader(const packages::project& project) : project_(project) {}

    lockfile read(const document_node& root) {
        const document_node version = root["lockfileVersion"], entries = root["packages"];
        lock_.version = version.text();
        lock_.is_known_version = is_one_of(lock_.version, {"", "1", "2", "3", "4"});
        folders_.set("", root_id);
        if (entries) {
            const auto count = entries.members().count();
            lock_.packages.reserve(count);
            folders_.reserve(count);
            requests_.reserve(count * 4);
            for (const document_node entry : entries.members())
                read_entry(entry);
        } else if (is_one_of(lock_.version, {"", "1"})) {
            if (!version && !root["dependencies"])
                root.reject(
                    "neither \"lockfileVersion\" nor \"dependencies\" is here, so this is no npm lockfile");
            for (const auto& [wanted, level, line, is_optional_peer] : project_.top().dependencies)
                requests_.push_back({root_id, wanted.name, wanted.spec, level});
            // Its specs may be those of an older resolution, and it does not tell the optional ones.
            lock_.format.holds_to_ranges = false;
            read_nested(root["dependencies"], "");
        } else {
            root.reject("lockfileVersion ", lock_.version, lock_.is_known_version ? "" : " is unknown, and",
                        " has no \"packages\"");
        }
        follow_links();
        link_requests();
        find_origins();
        find_bundlers();
        return std::move(lock_);
    }

private:
    struct requested_dependency {
        package_id by;
        std::string_view name;
        std::string_view spec;
        dependency_kind level;
        bool is_optional_peer = false;
    };

    /// A later entry for the same folder replaces the earlier, as it does for npm.
    package_id add_entry(package entry) {
        const auto id = folders_.find(entry.folder).value_or(lock_.size());
        if (id == lock_.size()) {
            folders_.set(entry.folder, id);
            return lock_.add(std::move(entry));
        }
        if (id != root_id || std::exchange(has_root_entry_, true)) {
            lock_.repeated.push_back({entry.folder, entry.line});
            replaced_.insert_or_assign(id, requests_.size());
        }
        lock_.packages[id] = std::move(entry);
        return id;
    }

    void read_entry(const document_node& item) {
        if (is_in_node_modules(item.key()) && !is_plain_path(item.key()))
            item.reject("\"", item.key(), "\" is not a plain path");
        auto entry = read_fields(item, std::string(item.key()), script_flag::absent);
        if (item["link"].is_true()) {
            links_.push_back(std::move(entry));
            return;
        }
        if (!is_in_node_modules(entry.folder))
            entry.origin = source::local;
        else if (entry.resolved.empty())
            read_version_as_spec(entry);
        const auto id = add_entry(std::move(entry));
        for (const document_node field : item.members()) {
            if (is_one_of(field.key(),
                          {"dependencies", "optionalDependencies", "peerDependencies", "devDependencies"}))
                read_requests(id, field, item);
            else if (field.key() == "bundleDependencies" && field.is(node_kind::array))
                bundles_[id] = field.string_list();
        }
    }

    void read_requests(package_id by, const document_node& field, const document_node& item) {
        const document_node optional = object_or_null(item["optionalDependencies"]);
        const auto level = kind_of_field(field.key());
        const document_node about_peers =
            level == dependency_kind::peer ? object_or_null(item["peerDependenciesMeta"]) : item.missing();
        for (const document_node entry : object_or_null(field).members())
            requests_.push_back({by, entry.key(), entry.text_if_string(),
                                 optional[entry.key()] ? dependency_kind::optional : level,
                                 object_or_null(about_peers[entry.key()])["optional"].is_true()});
    }

    /// Version 1 nests its entries as node_modules does, and has no script flags.
    void read_nested(const document_node& dependencies, const std::string& prefix) {
        for (const document_node item : dependencies.members()) {
            auto entry = read_fields(item, concat(prefix, modules_step, item.key()), script_flag::unknown);
            read_version_as_spec(entry);
            if (entry.origin == source::local) {
                entry.resolved = without_prefix(entry.resolved, "file:");
                links_.push_back(entry);
                entry.folder = std::exchange(entry.resolved, "");
            }
            const auto below = entry.folder + '/';
            const bool is_linked_again = entry.origin == source::local && folders_.find(entry.folder);
            const auto level = entry.optional ? dependency_kind::optional : dependency_kind::required;
            const auto id =
                is_linked_again ? folders_.find(entry.folder).value() : add_entry(std::move(entry));
            for (const document_node wanted : object_or_null(item["requires"]).members())
                requests_.push_back({id, wanted.key(), wanted.text(), level});
            read_nested(item["dependencies"], below);
        }
    }

    void follow_links() {
        for (const auto& link : links_) {
            const auto known = folders_.find(link.resolved);
            const auto target =
                known ? *known
                      : add_entry({.origin = source::local, .folder = link.resolved, .line = link.line});
            auto& entry = lock_.packages[target];
            if (entry.origin == source::local &&
                (entry.name.empty() || entry.name == after_last(entry.folder, "/")) && target != root_id)
                entry.name = link.name;
            if (!folders_.set(link.folder, target))
                lock_.repeated.push_back({link.folder, link.line});
        }
    }

    /// The node_modules on the way up from a folder, in which Node looks. Only those that hold an entry.
    strings modules_above(std::string_view folder) const {
        strings found;
        while (true) {
            if (!folder.ends_with("node_modules") && holders_.contains(folder))
                found.push_back(concat(folder, folder.empty() ? "" : "/", modules_step));
            if (folder.empty())
                return found;
            folder = contains(folder, "/") ? folder.substr(0, folder.rfind('/')) : "";
        }
    }

    std::optional<package_id> resolve(const strings& modules, std::string_view name) {
        for (const auto& each : modules)
            if (const auto found = folders_.find(probe_.assign(each).append(name)))
                return found;
        return std::nullopt;
    }

    void note_holders_of(std::string_view folder) {
        for (auto at = folder.find(modules_step); at != std::string_view::npos;
             at = folder.find(modules_step, at + 1))
            holders_.insert(without_suffix(folder.substr(0, at), "/"));
    }

    void link_requests() {
        for (const auto* entries : {&lock_.packages, &links_})
            for (const auto& entry : *entries)
                note_holders_of(entry.folder);
        strings modules;
        for (std::size_t i = 0; i < requests_.size(); ++i) {
            const auto& [by, name, spec, level, is_optional_peer] = requests_[i];
            if (i == 0 || by != requests_[i - 1].by)
                modules = modules_above(lock_.packages[by].folder);
            if (const auto replaced = replaced_.find(by); replaced != replaced_.end() && i < replaced->second)
                continue;
            if (const auto target = resolve(modules, name))
                lock_.packages[by].dependencies.push_back(
                    {std::string(name), std::string(spec), *target, level});
            else
                note_missing(requests_[i]);
        }
    }

    /// What a package.json wants is compared with the lockfile elsewhere, and a linked folder has its own
    /// node_modules.
    void note_missing(const requested_dependency& wanted) {
        auto& dependent = lock_.packages[wanted.by];
        const auto bundle = bundles_.find(wanted.by);
        if (bundle != bundles_.end() && includes(bundle->second, wanted.name) &&
            dependent.origin != source::local)
            dependent.has_unlisted_bundle = true;
        else if (dependent.origin != source::local && !dependent.claims_bundled && !wanted.is_optional_peer)
            lock_.missing.push_back({std::string(wanted.name), wanted.by, absence_of(wanted.level)});
    }

    /// An entry does not say where it is from. The specs that lead to it do, and if none does, its address.
    void find_origins() {
        std::vector<bool> is_asked_for(lock_.size()), is_asked_elsewhere(lock_.size());
        const override_table overrides(project_, lock_.format);
        for (const auto& dependent : lock_.packages) {
            for (const auto& link : dependent.dependencies) {
                is_asked_for[link.target] = true;
                if (source_of(link.spec) != source::registry)
                    is_asked_elsewhere[link.target] = true;
                for (const auto& each : overrides.of(link.name))
                    if (source_of(spec_behind(each)) != source::registry)
                        is_asked_elsewhere[link.target] = true;
            }
        }
        for (package_id id = 0; id < lock_.size(); ++id) {
            auto& entry = lock_.packages[id];
            if (entry.origin != source::registry || entry.resolved.empty() ||
                (is_asked_for[id] && !is_asked_elsewhere[id]))
                continue;
            const auto by_address = source_of(entry.resolved);
            if (is_asked_elsewhere[id] || by_address != source::tarball || !has_web_scheme(entry.resolved))
                entry.origin = by_address;
        }
    }

    /// `$NAME` stands for the spec of the project's own dependency of that name.
    std::string_view spec_behind(const dependency_override& replaced) const {
        const std::string_view spec = replaced.wanted.spec;
        for (const auto& declared : project_.top().dependencies)
            if (spec.starts_with('$') && declared.wanted.name == spec.substr(1))
                return declared.wanted.spec;
        return spec;
    }

    /// npm does not go by an entry's flag, but by what the package around it lists and what those depend on.
    void find_bundlers() {
        for (const auto& [bundler, names] : bundles_) {
            const auto& outer = lock_.packages[bundler];
            std::vector<package_id> pending;
            if (outer.origin != source::local)
                for (const auto& name : names)
                    if (const auto found = resolve(modules_above(outer.folder), name))
                        pending.push_back(*found);
            while (!pending.empty()) {
                auto& entry = lock_.packages[pending.back()];
                pending.pop_back();
                if (entry.bundled_in || !entry.folder.starts_with(outer.folder + '/'))
                    continue;
                entry.bundled_in = outer.bundled_in.value_or(bundler);
                for (const auto& link : entry.dependencies)
                    pending.push_back(link.target);
            }
        }
    }

    const packages::project& project_;
    lockfile lock_{.format = lockfile_format_of_npm()};
    entry_keys folders_;
    bool has_root_entry_ = false;
    std::map<package_id, std::size_t> replaced_; ///< The first of `requests_` that is the last entry's own.
    std::map<package_id, strings> bundles_;
    std::vector<package> links_;
    std::vector<requested_dependency> requests_;
    std::unordered_set<std::string_view> holders_; ///< The folders whose node_modules holds an entry.
    std::string probe_;
};

} // namespace detail

/// npm takes them for a conflict wherever they stand, even inside strings, and then drops lines.
inline bool has_conflict_markers(std::string_view text) {
    return contains(text, "<<<<<<<") && contains(text, "=======") && contains(text, ">>>>>>>");
}

inline std::string conflict_in(std::string_view text, const std::string& file) {
    return concat(file, ':', std::ranges::count(before(text, "<<<<<<<"), '\n') + 1,
                  ": merge conflict markers");
}

inline lockfile read_lockfile(std::string text, const std::string& file, const packages::project& project) {
    if (has_conflict_markers(text))
        throw error(failure::bad_input, conflict_in(text, file), "; finish the merge first");
    return detail::lockfile_reader(project).read(parse_json(std::move(text), file).object());
}

} // namespace cruft::managers::npm
