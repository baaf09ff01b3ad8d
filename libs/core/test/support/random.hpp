#pragma once

#include <random>
#include <string>
#include <vector>

namespace cruft::test {

/// Random choices that are the same on every run.
class dice {
public:
    std::size_t below(std::size_t limit) { return engine_() % limit; }

    std::string pick(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

    /// Up to `most` pieces, one after the other.
    std::string text(const std::vector<std::string>& pieces, std::size_t most) {
        std::string result;
        for (auto count = below(most + 1); count > 0; --count)
            result += pick(pieces);
        return result;
    }

    /// The text with a few stretches cut out, doubled or overwritten.
    std::string damaged(std::string original) {
        for (auto count = 1 + below(3); count > 0 && !original.empty(); --count) {
            const auto at = below(original.size()), length = 1 + below(8);
            original.replace(at, length,
                             pick({"", original.substr(at, length * 2), "\"", "\n", ":", "{", "@", "/"}));
        }
        return original;
    }

private:
    std::mt19937 engine_{20'240'229};
};

} // namespace cruft::test
