#include <cruft/sandbox/network/proxy_request.hpp>

#include "support/fuzz.hpp"

// What is passed on must be one request, for the host that was checked.
void check(std::string_view input) {
    using namespace cruft;
    const auto head = concat(input, "\r\n\r\n");
    const auto request = sandbox::proxy_request::parse(head.substr(0, head.find("\r\n\r\n") + 4));
    if (!request)
        return;
    expect(sandbox::destination::parse(request->target.text()) == request->target);
    expect(!contains(request->rest, "\r\n\r\n") && request->path.find_first_of(" \r\n") == std::string::npos);
}
