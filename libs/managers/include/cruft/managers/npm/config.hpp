#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/managers/npm/command_line.hpp>
#include <cruft/managers/npm/installation.hpp>
#include <cruft/managers/vocabulary.hpp>
#include <cruft/process/locate.hpp>

#include <map>

namespace cruft::managers::npm {

/// Where a setting comes from, strongest first.
enum class layer { command_line, environment, project, user, global, builtin };

/// `${NAME}` is left as it is if the variable is unset, and `${NAME?}` is then empty.
inline std::string expand_variables(std::string_view text, const environment& variables) {
    std::string result;
    while (contains(after(text, "${"), "}")) {
        const auto name = before(after(text, "${"), "}");
        const auto unset = name.ends_with('?') ? "" : concat("${", name, '}');
        result += concat(before(text, "${"), variables.get(without_suffix(name, "?")).value_or(unset));
        text = after(after(text, "${"), "}");
    }
    return result.append(text);
}

namespace detail {

inline std::string ini_value(std::string_view text) {
    text = trim(text);
    if (text.size() >= 2 && (text.front() == '"' || text.front() == '\'') && text.back() == text.front())
        return replace_all(replace_all(text.substr(1, text.size() - 2), "\\r", ""), "\\n", "\n");
    return std::string(trim(before_any(text, ";#")));
}

} // namespace detail

/// The settings of an .npmrc. Those below a `[section]` line are not npm's.
inline std::vector<setting> parse_npmrc(std::string_view text) {
    std::vector<setting> settings;
    const auto lines = replace_all(without_bom(text), "\r", "\n");
    for (const auto line : split(lines, '\n')) {
        if (line.starts_with('[') && trim(line).ends_with(']'))
            break;
        if (const auto name = detail::ini_value(before(line, "=")); !name.empty())
            settings.push_back({std::string(without_suffix(name, "[]")),
                                contains(line, "=") ? detail::ini_value(after(line, "=")) : "true"});
    }
    return settings;
}

/// npm's configuration, read from its files so that npm need not be started. It holds none of npm's defaults.
class config {
public:
    config() = default;

    /// `root` is empty where npm reads no project's .npmrc.
    static config load(const std::vector<setting>& given, const fs::path& root,
                       const std::optional<fs::path>& npm_program) {
        config result;
        result.add(layer::command_line, given);
        result.add_environment();
        if (const auto folder = npm_program ? package_folder_of(*npm_program) : std::nullopt)
            result.add_file(layer::builtin, *folder / "npmrc");
        const auto home = variable("HOME");
        if (!root.empty() && root != home.value_or(""))
            result.add_file(layer::project, root / ".npmrc");
        if (const auto file = result.path("userconfig"); file || home)
            result.add_file(layer::user, file ? *file : fs::path(*home) / ".npmrc");
        result.add_file(layer::global,
                        result.path("globalconfig").value_or(result.global_prefix() / "etc/npmrc"));
        // Read afresh and not filtered, since a project can also name its own files as the user's and the
        // global ones.
        auto own = given;
        if (std::erase_if(own, [](const setting& each) { return each.name == "prefix"; }) != 0 &&
            !result.is_global())
            result.users_own_ = std::make_shared<config>(load(own, "", npm_program));
        else if (!root.empty() && status_of(root / ".npmrc"))
            result.users_own_ = std::make_shared<config>(load(given, "", npm_program));
        return result;
    }

    void add(layer origin, const std::vector<setting>& settings) {
        for (const auto& [name, value] : settings)
            values_[name][origin].push_back(value);
    }

    /// All the values of a list, from the strongest layer that has any.
    strings list(const std::string& name) const {
        const auto found = values_.find(name);
        return found == values_.end() ? strings() : found->second.begin()->second;
    }

    std::optional<std::string> get(const std::string& name) const {
        const auto all = list(name);
        return all.empty() || is_one_of(all.back(), {"", "null"}) ? std::nullopt : std::optional(all.back());
    }

    bool is_on(const std::string& name, bool by_default = false) const {
        const auto value = get(name);
        return value ? *value != "false" : by_default;
    }

    std::optional<fs::path> path(const std::string& name) const {
        const auto value = get(name);
        if (!value)
            return std::nullopt;
        return value->starts_with("~/") ? home_folder() / value->substr(2) : normal_path(*value);
    }

    /// Whether the first setting comes from a stronger layer than the second.
    bool outranks(const std::string& name, const std::string& other) const {
        const auto one = values_.find(name), two = values_.find(other);
        return one != values_.end() &&
               (two == values_.end() || one->second.begin()->first < two->second.begin()->first);
    }

    bool is_global() const { return is_on("global") || get("location") == "global"; }

    strings names() const {
        strings all;
        for (const auto& entry : values_)
            all.push_back(entry.first);
        return all;
    }

    /// The configuration as it would be if the project had no say.
    const config& users_own() const { return users_own_ ? *users_own_ : *this; }

    /// The settings into which a file has put a variable's value, where the user's own do not.
    strings filled_in_by_project() const {
        auto names = filled_in_;
        std::erase_if(names, [&](const std::string& name) { return get(name) == users_own().get(name); });
        return names;
    }

    /// What files have set, but for the settings that name a variable.
    std::vector<setting> literal_in_files() const {
        std::vector<setting> found;
        for (const auto& [name, layers] : values_)
            if (const auto strongest = layers.lower_bound(layer::project);
                strongest != layers.end() && !includes(filled_in_, name))
                found.push_back({name, strongest->second.back()});
        return found;
    }

    /// Further settings of the user's, such as pnpm keeps in the same format.
    void add_user_file(const fs::path& file) { add_file(layer::user, file); }

    fs::path global_prefix() const {
        if (const auto chosen = path("prefix"))
            return *chosen;
        if (const auto chosen = variable("PREFIX"))
            return *chosen;
        // The first that is no script, since a script is a shim for the node whose place counts.
        const auto node = process::find_in(process::search_path(), "node",
                                           [](const fs::path& path) { return read_head(path, 2) != "#!"; });
        return node ? fs::canonical(*node).parent_path().parent_path() : "/";
    }

private:
    void add_environment() {
        constexpr std::string_view prefix = "npm_config_";
        for (const auto& entry : variables_.entries()) {
            if (!lowercase(entry.substr(0, prefix.size())).starts_with(prefix) || after(entry, "=").empty())
                continue;
            std::string name(before(entry, "=").substr(prefix.size()));
            if (!name.empty() && !name.starts_with("//"))
                name = lowercase(name.front() + replace_all(name.substr(1), "_", "-"));
            add(layer::environment, {{name, std::string(after(entry, "="))}});
        }
    }

    void add_file(layer origin, const fs::path& file) {
        // As for npm, /dev/null and a file that may not be read are empty.
        const auto text = is_file(file) && ::access(file.c_str(), R_OK) == 0 ? read_file(file) : "";
        for (const auto& [raw_name, value] : parse_npmrc(text)) {
            const auto name = expand_variables(raw_name, variables_);
            if (contains(value, "${"))
                filled_in_.push_back(name);
            add(origin, {{name, expand_variables(value, variables_)}});
        }
    }

    environment variables_ = environment::current();
    std::map<std::string, std::map<layer, strings>> values_;
    strings filled_in_;
    std::shared_ptr<const config> users_own_;
};

} // namespace cruft::managers::npm
