#pragma once

#include <cruft/core/files/files.hpp>

#include <cstdlib>

extern "C" char** environ; // NOLINT(readability-redundant-declaration): macOS does not declare it

namespace cruft {

/// An empty variable counts as unset.
inline std::optional<std::string> variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

/// A list of NAME=VALUE, to read from or to hand to a child.
class environment {
public:
    environment() = default;
    explicit environment(strings entries) : entries_(std::move(entries)) {}

    static environment current() {
        strings entries;
        for (char** entry = environ; *entry != nullptr; ++entry)
            entries.emplace_back(*entry);
        return environment(std::move(entries));
    }

    /// Makes them this process's own.
    void make_current() const {
        // Never destroyed, since a library may read a variable while the process exits.
        static auto& kept = *new strings;
        static auto& pointers = *new std::vector<char*>;
        kept = entries_;
        pointers.clear();
        for (auto& entry : kept)
            pointers.push_back(entry.data());
        pointers.push_back(nullptr);
        environ = pointers.data();
    }

    const strings& entries() const { return entries_; }

    std::optional<std::string> get(std::string_view name) const {
        for (const auto& entry : entries_)
            if (before(entry, "=") == name)
                return std::string(after(entry, "="));
        return std::nullopt;
    }

    template <class Predicate>
    void unset_if(Predicate is_unwanted) {
        std::erase_if(entries_, [&](const std::string& entry) { return is_unwanted(before(entry, "=")); });
    }

    void set(std::string_view name, std::string_view value) {
        unset_if([&](std::string_view other) { return other == name; });
        entries_.push_back(concat(name, '=', value));
    }

private:
    strings entries_;
};

inline fs::path home_folder() {
    const auto home = variable("HOME");
    if (!home || !home->starts_with('/'))
        throw error(failure::usage, "HOME is not set to an absolute path");
    return normal_path(*home, "/");
}

/// With its links resolved; the root if there is none.
inline fs::path real_home() {
    const fs::path home = variable("HOME").value_or("/");
    return real_path(home).value_or(normal_path(home, "/"));
}

/// The XDG specification has a relative value ignored.
inline fs::path xdg_folder(const char* name, const char* below_home) {
    const auto folder = variable(name);
    return folder && folder->starts_with('/') ? fs::path(*folder) : home_folder() / below_home;
}

inline fs::path cache_folder() {
    return xdg_folder("XDG_CACHE_HOME", ".cache") / "cruft";
}

inline fs::path settings_folder() {
    return xdg_folder("XDG_CONFIG_HOME", ".config") / "cruft";
}

inline fs::path state_folder() {
    return xdg_folder("XDG_STATE_HOME", ".local/state") / "cruft";
}

} // namespace cruft
