#pragma once

#include <cruft/core/text/strings.hpp>

#include <fnmatch.h>

namespace cruft {

/// A pattern for relative paths, as git has them: `*` stays within a name, and `**` spans folders.
class glob {
public:
    explicit glob(std::string_view pattern) {
        for (const auto step : split(pattern, '/'))
            steps_.emplace_back(step);
        // `a/**` is what lies in `a`, and not `a` itself.
        if (steps_.back() == "**")
            steps_.emplace_back("*");
    }

    bool matches(std::string_view path) const {
        const auto names = split(path, '/');
        std::size_t step = 0, name = 0;
        std::optional<std::pair<std::size_t, std::size_t>> retry; // After the last `**`, with one name more.
        while (name < names.size()) {
            if (step < steps_.size() && steps_[step] == "**") {
                retry.emplace(++step, name);
            } else if (step < steps_.size() &&
                       ::fnmatch(steps_[step].c_str(), std::string(names[name]).c_str(), 0) == 0) {
                ++step;
                ++name;
            } else if (retry) {
                step = retry->first;
                name = ++retry->second;
            } else {
                return false;
            }
        }
        return step == steps_.size();
    }

private:
    strings steps_;
};

} // namespace cruft
