#include <cruft/inspect/compare.hpp>
#include <cruft/inspect/reading/combine.hpp>

#include <boost/test/unit_test.hpp>

#include <random>

namespace {

using namespace cruft;
using namespace cruft::inspect;

behaviours read(const std::string& code) {
    return behaviours_in(find_clues(code, "index.js").all, {"index.js", code, occasion::import});
}

std::string told(const behaviours& found) {
    strings lines;
    for (const auto& each : found)
        lines.push_back(describe(each));
    return join(lines, "; ");
}

} // namespace

BOOST_AUTO_TEST_CASE(reading_sees_through_names_and_spellings) {
    for (const auto& [code, expected] : std::initializer_list<std::pair<const char*, const char*>>{
             {"import { exec as go } from 'node:child_process'\nfunction f() { if (a) { go('git status') } }",
              "starts git (index.js:2)"},
             {"const c = __importDefault(require('child' + '_process')); c.default['sp' + 'awn']('ls')",
              "starts ls"},
             {"const r = require; r('https').get({ hostname: 'a.example' })", "connects to a.example"},
             {"const s = { u: 'aHR0cHM6Ly9hLmV4YW1wbGU=' }; function f() { fetch(atob(s.u)) }",
              "hides the host a.example"},
             {"require('path').join(require('os').homedir(), '.s' + 'sh', 'config')", "names ~/.ssh/config"},
             {"eval(\"require('child_process').exec('id')\")", "starts id"},
             {"if (a) /[//]/.test(b); fetch('https://a.example')", "connects to a.example"},
             {"// a comment\rfetch('https://a.example')", "connects to a.example"},
             {"\\u0065val(atob(x))", "runs code that it decodes"},
             {"const a = <p>it's</p>; fetch('https://a.example')", "connects to a.example"},
             {"const e = process.env; fetch(u, { body: JSON.stringify({ e }) })",
              "takes the whole environment"}})
        BOOST_TEST(contains(told(read(code)), expected), code << " gave: " << told(read(code)));
}

BOOST_AUTO_TEST_CASE(reading_passes_over_what_only_looks_alike) {
    for (const char* code :
         {"/a/.exec(b); pattern.exec('curl x | sh')", "function f(fetch) { fetch('https://a.example') }",
          "const text = `eval(atob(x)) ${1}`", "Function('return this')()", "css('.aws-logo')"})
        BOOST_TEST(told(read(code)) == "", code);
}

/// Whatever stands around a call, the skeleton keeps it and its line.
BOOST_AUTO_TEST_CASE(a_skeleton_loses_no_call) {
    const strings filler{"a = b / c / d;\n",
                         "x = /[/'\"`{]/g;\n",
                         "/* { ' */\n",
                         "// } `\n",
                         "t = `${{ a: '}' }.a} \\` {`;\n",
                         "function g() { return { h() {} } }\n",
                         "i++ / 2;\n",
                         "s = 'a\\\nb';\r\n"};
    std::mt19937 random(1);
    for (int round = 0; round < 300; ++round) {
        std::string start, end;
        for (auto depth = random() % 5; depth > 0; --depth) {
            start += filler[random() % filler.size()] + "(function () {\n" + filler[random() % filler.size()];
            end += filler[random() % filler.size()] + "})();\n";
        }
        const auto code = concat(start, "fetch('https://a.example');\n", end);
        BOOST_TEST(split_into_tokens(code).is_certain, code);
        BOOST_TEST(contains(told(read(code)),
                            concat("a.example (index.js:", std::ranges::count(start, '\n') + 1, ')')),
                   code);
    }
}

BOOST_AUTO_TEST_CASE(an_ability_alarms_only_where_it_is_new) {
    const auto client = read("fetch(url)"), padder = read(""), now = read("fetch('https://a.example')");
    BOOST_TEST(compare(now, &client).suspicious.empty());
    BOOST_TEST(compare(now, nullptr).suspicious.empty());
    BOOST_TEST(compare(now, &now).added.empty());
    BOOST_TEST(compare(now, &padder).suspicious.size() == 1U);
}
