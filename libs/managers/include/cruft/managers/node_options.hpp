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

} // namespace detail

inline strings modules_loaded_by(std::string_view options) {
    const auto words = detail::node_options_in(options);
    strings modules;
    for (std::size_t at = 0; at < words.size(); ++at)
        if (const auto word = replace_all(words[at], "\"", ""); loads_code(word) && contains(word, "="))
            modules.emplace_back(after(word, "="));
        else if (loads_code(word) && at + 1 < words.size())
            modules.push_back(replace_all(words[at + 1], "\"", ""));
    return modules;
}

/// For a manager that runs outside a sandbox. Node would find such a module among the project's files, so
/// it is kept for the scripts and tools, which are confined.
inline environment holding_back_preloads(environment variables, const fs::path& project) {
    const auto words = detail::node_options_in(variables.get("NODE_OPTIONS").value_or(""));
    strings kept, held;
    for (std::size_t at = 0; at < words.size(); ++at) {
        const auto word = replace_all(words[at], "\"", "");
        const bool takes_next = loads_code(word) && !contains(word, "=") && at + 1 < words.size();
        const auto module = takes_next ? replace_all(words[at + 1], "\"", "") : std::string(after(word, "="));
        const fs::path file = std::string(without_prefix(module, "file://"));
        const bool is_held = loads_code(word) &&
                             !is_within(file, real_path(cache_folder()).value_or("/nonexistent")) &&
                             (!file.is_absolute() || is_within(real_path(file).value_or(project), project));
        (is_held ? held : kept).push_back(takes_next ? concat(words[at], ' ', words[at + 1]) : words[at]);
        at += takes_next ? 1 : 0;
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
