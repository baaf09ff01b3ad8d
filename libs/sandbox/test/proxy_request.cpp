#include <cruft/sandbox/network/proxy_request.hpp>

#include "support/random.hpp"

#include <boost/test/unit_test.hpp>

using namespace cruft;
using namespace cruft::sandbox;

BOOST_AUTO_TEST_SUITE(proxy_requests)

BOOST_AUTO_TEST_CASE(which_addresses_are_public) {
    for (const char* text : {"8.8.8.8", "172.32.0.1", "2001:4860::1", "64:ff9b::808:808"})
        BOOST_TEST(ip_address::parse(text).value().is_public(), text);
    for (const char* text : {"127.0.0.2", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1",
                             "100.64.0.1", "224.0.0.1", "::1", "::", "fe80::1", "fd00::1", "::ffff:10.0.0.1",
                             "64:ff9b::a00:1", "2002:a00:1::"})
        BOOST_TEST(!ip_address::parse(text).value().is_public(), text);
}

BOOST_AUTO_TEST_CASE(destinations_have_one_spelling) {
    BOOST_TEST(destination::parse("A.Example.:8").value().text() == "a.example:8");
    BOOST_TEST(destination::parse("[::FFFF:127.0.0.1]:8").value().text() == "127.0.0.1:8");
    BOOST_TEST(destination::parse("0:0::1").value().text() == "[::1]");
    for (const char* text : {"", "*", "a:0", "a:", "a:70000", "a b", "a..b", "2130706433", "127.1",
                             "0x7f.0x1", "u@a", "a*.b", "[::1]x"})
        BOOST_TEST(!destination::parse(text), text);
}

BOOST_AUTO_TEST_CASE(a_request_goes_to_its_urls_host_whatever_its_headers_say) {
    const auto request = proxy_request::parse("POST http://a.example?q HTTP/1.1\r\nHost: "
                                              "b\r\nProxy-Authorization: x\r\nContent-Length: 2\r\n\r\n")
                             .value();
    BOOST_TEST(concat(request.target.text(), ' ', request.path, ' ', request.body_size) ==
               "a.example:80 /?q 2");
    BOOST_TEST(request.rest == "HTTP/1.1\r\nHost: a.example\r\nConnection: close\r\nContent-Length: 2\r\n");
    for (const char* head :
         {"GET / HTTP/1.1\r\n\r\n", "CONNECT a HTTP/1.1\r\n\r\n", "GET http://a@b/ HTTP/1.1\r\n\r\n",
          "GET http://a/ HTTP/1.1\r\nA: b\nC: d\r\n\r\n",
          "GET http://a/ HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 9\r\n\r\n",
          "GET http://a/ HTTP/1.1\r\nContent-Length : 9\r\n\r\n"})
        BOOST_TEST(!proxy_request::parse(head), head);
}

BOOST_AUTO_TEST_CASE(a_damaged_request_is_refused_or_stays_one_request) {
    test::dice dice;
    for (int round = 0; round < 5000; ++round) {
        const auto head =
            dice.damaged(dice.pick({"GET http://a.example:81/p HTTP/1.1\r\nA: b\r\nContent-Length: 3",
                                    "CONNECT [::1]:443 HTTP/1.1\r\nHost: a"}));
        if (const auto request = proxy_request::parse(head + "\r\n\r\n")) {
            BOOST_TEST((destination::parse(request->target.text()) == request->target));
            BOOST_TEST(!contains(request->rest, "\r\n\r\n"));
        }
    }
}

BOOST_AUTO_TEST_SUITE_END()
