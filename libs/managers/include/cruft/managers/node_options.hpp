#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/files.hpp>

namespace cruft::managers {

/// For NODE_OPTIONS, with a blank before it.
inline std::string preloading_option(const fs::path& file) {
    return concat(" --require=\"", replace_all(replace_all(file.native(), "\\", "\\\\"), "\"", "\\\""), '"');
}

inline void preload_into_node(environment& variables, const fs::path& file) {
    const auto option = preloading_option(file);
    variables.set("NODE_OPTIONS",
                  replace_all(variables.get("NODE_OPTIONS").value_or(""), option, "") + option);
}

inline bool loads_code(std::string_view option) {
    return is_one_of(replace_all(before(option, "="), "_", "-"),
                     {"-r", "--require", "--import", "--loader", "--experimental-loader", "--preload"});
}

namespace detail {

inline constexpr const char* held_preloads_variable = "CRUFT_HELD_PRELOADS";

/// As Node splits NODE_OPTIONS. The quotes stay.
inline strings node_options_in(std::string_view text) {
    strings words(1);
    bool is_quoted = false, is_escaped = false;
    for (const char each : text) {
        if (each == ' ' && !is_quoted)
            words.emplace_back();
        else
            words.back() += each;
        is_quoted ^= each == '"' && !is_escaped;
        is_escaped = each == '\\' && is_quoted && !is_escaped;
    }
    std::erase(words, "");
    return words;
}

struct node_option {
    std::string text; ///< With its value, if it loads a module.
    std::optional<std::string> module{};
};

inline std::vector<node_option> options_with_modules(std::string_view text) {
    const auto words = node_options_in(text);
    std::vector<node_option> options;
    for (auto word = words.begin(); word != words.end(); ++word) {
        auto& option = options.emplace_back(node_option{*word});
        const auto plain = replace_all(*word, "\"", "");
        if (loads_code(plain) && contains(plain, "=")) {
            option.module = after(plain, "=");
        } else if (loads_code(plain) && word + 1 != words.end()) {
            option.text += ' ' + *++word;
            option.module = replace_all(*word, "\"", "");
        }
    }
    return options;
}

} // namespace detail

inline strings modules_loaded_by(std::string_view options) {
    strings modules;
    for (const auto& each : detail::options_with_modules(options))
        if (each.module)
            modules.push_back(*each.module);
    return modules;
}

/// For a manager that runs outside a sandbox. Node would find such a module among the project's files, so
/// it is kept for the scripts and tools, which are confined.
inline environment holding_back_preloads(environment variables, const fs::path& project) {
    strings kept, held;
    for (const auto& [text, module] :
         detail::options_with_modules(variables.get("NODE_OPTIONS").value_or(""))) {
        const fs::path file = std::string(without_prefix(module.value_or(""), "file://"));
        const bool is_held = module && !is_within(file, real_path(cache_folder()).value_or("/nonexistent")) &&
                             (!file.is_absolute() || is_within(real_path(file).value_or(project), project));
        (is_held ? held : kept).push_back(text);
    }
    if (!held.empty()) {
        variables.set("NODE_OPTIONS", join(kept, " "));
        variables.set(detail::held_preloads_variable, join(held, " "));
    }
    return variables;
}

inline environment with_held_preloads(environment variables) {
    if (const auto held = variables.get(detail::held_preloads_variable)) {
        variables.set("NODE_OPTIONS", trim(concat(variables.get("NODE_OPTIONS").value_or(""), ' ', *held)));
        variables.unset_if([](std::string_view name) { return name == detail::held_preloads_variable; });
    }
    return variables;
}

} // namespace cruft::managers
