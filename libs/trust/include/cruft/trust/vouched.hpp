#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/journal.hpp>

#include <set>

namespace cruft::trust {

/// The hashes that a registry has confirmed for its releases, so that an unchanged lockfile costs no request.
class vouched_hashes {
public:
    vouched_hashes() {
        const auto text = variable("HOME") && is_file(path()) ? read_file(path()) : "";
        for (const auto line : split(text, '\n'))
            lines_.emplace(line);
    }

    bool has(std::string_view registry, std::string_view label, std::string_view integrity) const {
        return lines_.contains(line_for(registry, label, integrity));
    }

    /// A cache that cannot be written only costs time.
    void add(std::string_view registry, std::string_view label, std::string_view integrity) try {
        const auto line = line_for(registry, label, integrity);
        if (contains(line, "\n") || !lines_.insert(line).second)
            return;
        make_folders(cache_folder(), 0700);
        const journal file(path());
        file.append(line + '\n');
        file.rotate(off_t{1} << 20, 1);
    } catch (const error&) {
        return;
    }

private:
    static fs::path path() { return cache_folder() / "vouched-hashes"; }
    static std::string line_for(std::string_view registry, std::string_view label,
                                std::string_view integrity) {
        return concat(registry, '\t', label, '\t', integrity);
    }

    std::set<std::string> lines_;
};

} // namespace cruft::trust
