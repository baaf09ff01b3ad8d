#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/files.hpp>

namespace cruft::managers::yarn_berry {

/// A setting of yarn's may hold `${NAME}` or `${NAME:-default}`. `env_file` is the text of .env.yarn.
inline std::string expand_variables(std::string_view text, std::string_view env_file = {}) {
    std::string result;
    while (contains(after(text, "${"), "}")) {
        const auto inner = before(after(text, "${"), "}");
        const std::string name(before_any(inner, ":-"));
        auto value = variable(name.c_str());
        for (const auto line : split(env_file, '\n'))
            if (contains(line, "=") && trim(without_prefix(before(line, "="), "export ")) == name)
                value = trim(after(line, "="), " \t\r\"'");
        result += concat(before(text, "${"), value.value_or(std::string(after(inner, "-"))));
        text = after(after(text, "${"), "}");
    }
    return result.append(text);
}

/// The paths that a setting in `folder` can mean. Another shell may lack this one's variables, so the
/// defaults count too.
inline strings meanings_of(std::string_view path, const fs::path& folder) {
    if (!contains(path, "${"))
        return {std::string(path)};
    strings meanings{expand_variables(path)};
    add_once(meanings, expand_variables(path, read_head(folder / ".env.yarn", 1U << 18)));
    add_once(meanings, expand_variables(replace_all(path, "${", "${ ")));
    return meanings;
}

} // namespace cruft::managers::yarn_berry
