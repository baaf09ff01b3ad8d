#pragma once

#include <cruft/core/text/strings.hpp>

#include <array>
#include <chrono>
#include <cstdio>

namespace cruft {

using instant = std::chrono::sys_time<std::chrono::milliseconds>;

inline instant now() {
    return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

/// 2026-01-31T12:00:00.000Z
inline std::string format_instant(instant time) {
    const auto day = std::chrono::floor<std::chrono::days>(time);
    const std::chrono::year_month_day date(day);
    const auto ms = static_cast<int>((time - day).count());
    std::array<char, 64> text{};
    std::snprintf(text.data(), text.size(), "%04d-%02u-%02uT%02d:%02d:%02d.%03dZ", int(date.year()),
                  unsigned(date.month()), unsigned(date.day()), ms / 3'600'000, ms / 60'000 % 60,
                  ms / 1000 % 60, ms % 1000);
    return text.data();
}

inline std::string format_date(instant time) {
    return std::string(before(format_instant(time), "T"));
}

/// An RFC 3339 time, to the second, or a date alone, which is its start in UTC.
inline std::optional<instant> parse_instant(std::string_view text) {
    using namespace std::chrono;
    const auto field = [&](std::size_t at, std::size_t size, char separator) {
        const bool fits = text.size() >= at + size && (at == 0 || text[at - 1] == separator);
        return fits ? parse_number<std::uint16_t>(text.substr(at, size)) : std::nullopt;
    };
    const auto y = field(0, 4, 0), m = field(5, 2, '-'), d = field(8, 2, '-');
    const year_month_day date(year(y.value_or(0)), month(m.value_or(0)), day(d.value_or(0)));
    if (!y || !date.ok())
        return std::nullopt;
    if (text.size() == 10)
        return sys_days(date);
    const auto hour = field(11, 2, 'T'), minute = field(14, 2, ':'), second = field(17, 2, ':');
    if (!hour || !minute || !second)
        return std::nullopt;
    instant time = sys_days(date) + hours(*hour) + minutes(*minute) + seconds(*second);
    for (const auto& [sign, factor] : {std::pair('+', -1), std::pair('-', 1)})
        if (const auto offset = text.size() >= 25 ? field(text.size() - 5, 2, sign) : std::nullopt)
            time += factor * (hours(*offset) + minutes(field(text.size() - 2, 2, ':').value_or(0)));
    return time;
}

/// "5 minutes", "3 hours", "12 days".
inline std::string describe_age(std::chrono::milliseconds age) {
    const auto minutes = static_cast<std::size_t>(std::max<std::int64_t>(age.count() / 60'000, 0));
    if (minutes < 120)
        return counted(minutes, "minute");
    return minutes / 60 < 48 ? counted(minutes / 60, "hour") : counted(minutes / 60 / 24, "day");
}

/// A whole number of days, or of the unit that follows it: s, m, h or d.
inline std::optional<std::chrono::seconds> parse_duration(std::string_view text) {
    constexpr std::array units{std::pair("s", 1), std::pair("m", 60), std::pair("h", 3600),
                               std::pair("d", 86400)};
    for (const auto& [suffix, length] : units)
        if (const auto count = parse_number<std::uint32_t>(without_suffix(text, suffix));
            count && text.ends_with(suffix))
            return std::chrono::seconds(std::int64_t{*count} * length);
    const auto days = parse_number<std::uint16_t>(text);
    return days ? std::optional<std::chrono::seconds>(std::chrono::days(*days)) : std::nullopt;
}

} // namespace cruft
