#pragma once

#include <cruft/core/formats/document.hpp>

#include <re2/re2.h>

#include <memory>

namespace cruft::scan {

/// A regular expression over bytes, which takes linear time. An absent one matches nothing.
class pattern {
public:
    pattern() = default;

    explicit pattern(const std::string& source) {
        RE2::Options options(RE2::Latin1);
        options.set_log_errors(false);
        compiled_ = std::make_shared<RE2>(source, options);
        if (!compiled_->ok())
            throw error(failure::internal, "a rule's pattern is wrong: ", compiled_->error());
    }

    explicit operator bool() const { return compiled_ != nullptr; }

    bool found_in(std::string_view text) const {
        return compiled_ &&
               compiled_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
    }

    struct match {
        std::string_view whole;
        std::string_view group; ///< The first, or the whole if there is none.
    };

    /// A match that starts exactly at `at`. `\b` sees what stands before it.
    std::optional<match> at(std::string_view text, std::size_t at) const {
        std::array<re2::StringPiece, 2> parts;
        const int wanted = std::min(compiled_->NumberOfCapturingGroups(), 1) + 1;
        if (!compiled_->Match({text.data(), text.size()}, at, text.size(), RE2::ANCHOR_START, parts.data(),
                              wanted))
            return std::nullopt;
        const auto view = [&](int index) {
            return std::string_view(parts.at(index).data(), parts.at(index).size());
        };
        return match{view(0), view(wanted - 1)};
    }

private:
    std::shared_ptr<const RE2> compiled_;
};

} // namespace cruft::scan
