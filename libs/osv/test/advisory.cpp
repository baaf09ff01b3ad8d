#include <cruft/osv/advisory.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;

namespace {

osv::record record_with(const std::string& affected, const std::string& fields = "") {
    const auto text =
        concat(R"({"id": "X-1", )", fields, R"("affected": [{"package": {"ecosystem": "npm", "name": "a"}, )",
               affected, "}]}");
    return osv::read_record(parse_json(text, "f").object());
}

std::vector<osv::interval> intervals_of(const std::string& events) {
    return record_with(concat(R"("ranges": [{"type": "SEMVER", "events": [)", events, "]}]")).affected["a"];
}

} // namespace

BOOST_AUTO_TEST_SUITE(advisories)

BOOST_AUTO_TEST_CASE(bounds_and_prereleases) {
    const auto spans = intervals_of(
        R"({"fixed": "1.2.0"}, {"last_affected": "3.0.0"}, {"introduced": "2.0"}, {"introduced": "0"})");
    for (const char* version : {"0.0.0-a", "1.2.0-rc.1", "2.0.0", "3.0.0"})
        BOOST_TEST(osv::covers(spans, version), version);
    for (const char* version : {"1.2.0", "2.0.0-rc.1", "3.0.1-0"})
        BOOST_TEST(!osv::covers(spans, version), version);
    BOOST_TEST(osv::fix_for(spans, "1.0.0").value() == "1.2.0");
    BOOST_TEST(!osv::fix_for(spans, "2.5.0"));
}

BOOST_AUTO_TEST_CASE(the_order_of_events_does_not_matter) {
    test::dice dice;
    for (int round = 0; round < 300; ++round) {
        std::array<bool, 12> affected{};
        strings events;
        for (std::size_t major = 1; major < affected.size(); ++major) {
            affected.at(major) = dice.below(2) == 0;
            if (affected.at(major) != affected.at(major - 1))
                events.insert(events.begin() + static_cast<std::ptrdiff_t>(dice.below(events.size() + 1)),
                              concat(affected.at(major) ? R"({"introduced": ")" : R"({"fixed": ")", major,
                                     R"(.0.0"})"));
        }
        const auto spans = intervals_of(join(events, ","));
        for (std::size_t major = 0; major < affected.size(); ++major)
            BOOST_TEST(osv::covers(spans, concat(major, ".0.0")) == affected.at(major));
    }
}

BOOST_AUTO_TEST_CASE(malware_by_alias_or_weakness_and_withdrawal) {
    const std::string listed = R"("versions": ["1.0.0"])";
    BOOST_TEST(!record_with(listed).about.malicious);
    BOOST_TEST(record_with(listed, R"("aliases": ["MAL-1"], )").about.malicious);
    BOOST_TEST(record_with(listed, R"("database_specific": {"cwe_ids": ["CWE-506"]}, )").about.malicious);
    BOOST_TEST(record_with(listed, R"("withdrawn": "2025-01-01T00:00:00Z", )").affected.empty());
}

BOOST_AUTO_TEST_SUITE_END()
