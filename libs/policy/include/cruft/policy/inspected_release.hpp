#pragma once

#include <cruft/core/json/record.hpp>

namespace cruft::policy {

/// A release that cruft-inspect has looked at, as other tools list it.
struct inspected_release {
    std::string name{};
    std::string version{};
    std::optional<std::string> from{}; ///< The version that it was compared with.
    strings via{};
    bool was_read = false;
    bool was_run = false;
    bool has_gap = false; ///< It was read or run only in part.
    strings suspicious{}; ///< Each is a sentence about something that is new.
    strings added{};

    /// As in "left-pad 1.2.0 -> 1.3.0".
    std::string heading() const {
        if (from)
            return concat(name, ' ', *from, " -> ", version.empty() ? "an unlocked version" : version);
        return concat(name, version.empty() ? "" : " ", version);
    }

    /// For a list that may be cut: what matters first, and then what the project asks for itself.
    auto rank() const {
        return std::tuple(suspicious.empty(), was_read && !has_gap, added.empty(), via.size());
    }

    /// It never says that a release is safe.
    std::string outcome(std::size_t most_named = 2) const {
        if (!was_read)
            return "not inspected";
        if (!suspicious.empty())
            return "suspicious";
        const auto how = concat(was_run ? "" : ", read only", has_gap ? ", inspected only in part" : "");
        if (added.empty())
            return concat(from ? "nothing new found" : "nothing found", how);
        return concat("nothing suspicious; ", from ? "new: " : "it is added: ", join_some(added, most_named),
                      how);
    }

    static void fields(auto& self, auto field) {
        field("name", self.name);
        field("version", self.version);
        field("from", self.from);
        field("via", self.via);
        field("read", self.was_read);
        field("run", self.was_run);
        field("partial", self.has_gap);
        field("suspicious", self.suspicious);
        field("new", self.added);
    }
};

} // namespace cruft::policy
