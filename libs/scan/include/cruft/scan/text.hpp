#pragma once

#include <cruft/core/text/strings.hpp>

#include <boost/endian/conversion.hpp>

namespace cruft::scan {

inline bool is_utf16(std::string_view bytes) {
    return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

/// A file's text in UTF-8, without its BOM.
inline std::string decoded(std::string bytes) {
    const bool is_little = bytes.starts_with("\xFF\xFE");
    if (!is_utf16(bytes)) {
        bytes.erase(0, bytes.size() - without_bom(bytes).size());
        return bytes;
    }
    std::u16string units;
    for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
        const auto* unit = reinterpret_cast<const unsigned char*>(&bytes[at]);
        units += static_cast<char16_t>(is_little ? boost::endian::load_little_u16(unit)
                                                 : boost::endian::load_big_u16(unit));
    }
    return boost::nowide::utf::convert_string<char>(units.data(), units.data() + units.size());
}

struct position {
    std::uint32_t line = 1;
    std::uint32_t column = 1;
};

/// Gives the positions of rising offsets, in one pass however long the lines are.
class position_finder {
public:
    explicit position_finder(std::string_view text) : text_(text) {}

    position at(std::size_t offset) {
        for (; passed_ < offset; ++passed_) {
            if (text_[passed_] == '\n')
                here_ = {here_.line + 1, 1};
            else if ((text_[passed_] & 0xC0) != 0x80)
                ++here_.column;
        }
        return here_;
    }

private:
    std::string_view text_;
    std::size_t passed_ = 0;
    position here_;
};

} // namespace cruft::scan
