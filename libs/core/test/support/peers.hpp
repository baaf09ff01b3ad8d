#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/temporary.hpp>
#include <cruft/core/json/write.hpp>
#include <cruft/process/collect.hpp>
#include <cruft/process/locate.hpp>

#include <boost/json/parse.hpp>
#include <boost/test/unit_test.hpp>

// Asking npm's own packages, which test/run fetches, what the right answer is.
namespace cruft::test {

inline fs::path peer_tools() {
    return variable("CRUFT_TEST_TOOLS").value_or("bin/test-tools");
}

inline boost::test_tools::assertion_result has_peers(boost::unit_test::test_unit_id) {
    return is_folder(peer_tools() / "semver") && is_folder(peer_tools() / "npm10");
}

/// The results of a JavaScript function on each input. It may `require` below the folder `tools`.
inline json::array ask_node(const std::string& function, const json::array& inputs) {
    const temporary_folder folder("cruft-test");
    write_file(folder.path() / "inputs.json", json_line(inputs));
    const auto program =
        concat("const tools = process.argv[1]; JSON.stringify(require('./inputs.json').map(", function, "))");
    const auto result = process::collect({process::find_on_path("node").value(),
                                          {"node", "-p", program, normal_path(peer_tools()).native()},
                                          std::nullopt,
                                          folder.path()});
    BOOST_TEST_REQUIRE(result.ended.succeeded(), result.errors.head);
    return json::parse(result.output.head).as_array();
}

} // namespace cruft::test
