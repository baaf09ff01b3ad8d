#pragma once

#include <cruft/executor/guards/secret_filter.hpp>

// Putting back the secrets that an agent saw as markers.
namespace cruft::executor {

namespace detail {

class secret_restorer {
public:
    secret_restorer(std::string_view original, std::string_view seen)
        : real_(split(original, '\n')), seen_(split(seen, '\n')) {
        if (real_.size() != seen_.size())
            throw refuse("the file holds a secret of several lines");
        for (std::size_t index = 0; index < seen_.size(); ++index)
            places_[trim(seen_[index])].push_back(index);
        for (const auto line : seen_)
            landmarks_.push_back(landmark_after(line, landmarks_.empty() ? 0 : landmarks_.back()));
    }

    std::string restore(std::string_view written) {
        strings lines;
        std::size_t landmark = 0;
        for (const auto line : split(written, '\n')) {
            landmark = landmark_after(line, landmark);
            auto& result = lines.emplace_back(line);
            if (contains(line, secrets::redacted))
                result.replace(line.find(trim(line)), trim(line).size(),
                               meaning_of(trim(line), landmark, lines.size()));
        }
        for (const auto& [line, use] : uses_)
            if (use.is_ambiguous && use.count != places_[line].size())
                throw refuse("lines that look alike hold different secrets, and some of them are gone");
        return join(lines, "\n");
    }

    static refusal refuse(std::string_view why) {
        return refusal(fault::conflict, "nothing was written: ", why, ". Leave each line with ",
                       secrets::redacted, " as it is and in its file, or replace the marker");
    }

private:
    struct usage {
        bool is_ambiguous;
        std::size_t count = 0;
    };

    /// A line that the file has only once tells where in it we are. This gives the number of the last such.
    std::size_t landmark_after(std::string_view line, std::size_t previous) const {
        const auto found = places_.find(trim(line));
        return found != places_.end() && found->second.size() == 1 ? found->second.front() + 1 : previous;
    }

    std::string_view meaning_of(std::string_view line, std::size_t landmark, std::size_t number) {
        const auto found = places_.find(line);
        if (found == places_.end())
            throw refuse(concat("line ", number, " has a marker, and is not a line of the file"));
        const auto& places = found->second;
        const auto first = trim(real_[places.front()]);
        if (!uses_.contains(line))
            uses_[line] = {
                std::ranges::any_of(places, [&](std::size_t place) { return trim(real_[place]) != first; })};
        auto& use = uses_[line];
        if (!use.is_ambiguous)
            return first;
        const auto turn = use.count++;
        if (turn == places.size() || landmark > places[turn] ||
            (turn > 0 && landmark <= places[turn - 1] && landmark != landmarks_[places[turn]]))
            throw refuse("lines that look alike hold different secrets, and their order has changed");
        return trim(real_[places[turn]]);
    }

    std::vector<std::string_view> real_, seen_;
    std::map<std::string_view, std::vector<std::size_t>> places_;
    std::vector<std::size_t> landmarks_;
    std::map<std::string_view, usage> uses_;
};

} // namespace detail

/// A line with a marker must be one that was read from `original`; else nobody can tell what belongs there.
inline std::string restore_secrets(const secret_filter& secrets, const std::string& written,
                                   const std::string& original) {
    if (!contains(written, secrets::redacted))
        return written;
    const auto seen = secrets.redact(original);
    auto restored = detail::secret_restorer(original, seen).restore(written);
    if (secrets.redact(restored) != secrets.redact(written))
        throw detail::secret_restorer::refuse("a secret would no longer be recognised as one");
    return restored;
}

} // namespace cruft::executor
