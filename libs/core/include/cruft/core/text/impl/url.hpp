#pragma once

#include <cruft/core/text/url.hpp>

#include <boost/url/encode.hpp>
#include <boost/url/grammar/lut_chars.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace cruft {

CRUFT_DECL url_parts split_url(std::string_view url) {
    // Clients drop a tab or a line end, and only some take a backslash for a slash.
    const auto address = before_any(url, "?#");
    if (before_any(address, "\\\t\r\n").size() != address.size())
        return {};
    static constexpr auto kept =
        boost::urls::unreserved_chars + boost::urls::grammar::lut_chars("!$&'()*+,;=:@/[]");
    static constexpr auto is_kept =
        kept + boost::urls::grammar::lut_chars('%'); // The escapes that it has already.
    const auto plain = without_credentials(address);
    std::string encoded;
    for (std::string_view rest = plain; !rest.empty();) {
        const auto run = static_cast<std::size_t>(std::ranges::find_if_not(rest, is_kept) - rest.begin());
        encoded += rest.substr(0, run);
        encoded += boost::urls::encode(rest.substr(run, 1), kept);
        rest.remove_prefix(std::min(run + 1, rest.size()));
    }
    const auto parsed = boost::urls::parse_uri(encoded);
    if (!parsed || !parsed->has_authority())
        return {};
    return {.scheme = lowercase(parsed->scheme()),
            .authority = std::string(parsed->encoded_host_and_port()),
            .path = std::string(parsed->encoded_path())};
}

CRUFT_DECL std::string percent_encoded_path(std::string_view path) {
    return boost::urls::encode(path, boost::urls::unreserved_chars + boost::urls::grammar::lut_chars('/'));
}

CRUFT_DECL std::string percent_decoded(std::string_view text) {
    const auto checked = boost::urls::make_pct_string_view(text);
    return checked ? checked->decode() : std::string(text);
}

} // namespace cruft
