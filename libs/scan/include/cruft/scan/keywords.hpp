#pragma once

#include <cruft/core/text/strings.hpp>

#include <array>
#include <bitset>
#include <map>

namespace cruft::scan {

/// Finds many words in one pass. Most positions are ruled out by one look at a table of the words' first
/// three bytes, which is far cheaper than an automaton of all the rules' patterns.
class keyword_index {
public:
    static constexpr std::size_t shortest = 3;

    void add(const std::string& word, std::size_t owner) {
        begins_word_.at(slot_of(word.data())) = true;
        words_.emplace(slot_of(word.data()), std::pair(word, owner));
    }

    /// Calls `visit` with the owner and offset of each occurrence, in the order of the text.
    template <class Visit>
    void find_in(std::string_view text, Visit visit) const {
        for (std::size_t at = 0; at + shortest <= text.size(); ++at) {
            const auto slot = slot_of(&text[at]);
            if (!begins_word_[slot])
                continue;
            for (auto [each, last] = words_.equal_range(slot); each != last; ++each)
                if (text.substr(at).starts_with(each->second.first))
                    visit(each->second.second, at);
        }
    }

private:
    static std::uint16_t slot_of(const char* start) {
        const auto byte = [&](int at) { return static_cast<unsigned char>(start[at]); };
        return static_cast<std::uint16_t>(byte(0) << 9 ^ byte(1) << 4 ^ byte(2));
    }

    std::array<bool, 1U << 16> begins_word_{};
    std::multimap<std::uint16_t, std::pair<std::string, std::size_t>> words_;
};

} // namespace cruft::scan
