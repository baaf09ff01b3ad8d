#pragma once

#include <cruft/runs/markdown.hpp>
#include <cruft/runs/options.hpp>
#include <cruft/runs/sarif.hpp>

namespace cruft::runs {

enum class format { terminal, json, markdown, sarif };

constexpr auto names_of(format) {
    return name_list("terminal", "json", "markdown", "sarif");
}

inline format format_of(const arguments& args) {
    const auto last = args.last_of(std::array{json_option, markdown_option, sarif_option, format_option});
    return choose<format>(last == format_option.name ? args.value(format_option).value()
                                                     : std::string(last.value_or("terminal")),
                          "format");
}

inline detail_level detail_of(const arguments& args) {
    if (args.has(quiet_option))
        return detail_level::quiet;
    return args.has(verbose_option) ? detail_level::verbose : detail_level::normal;
}

inline void print(const invocation& call, const run& done) {
    switch (format_of(call.args)) {
    case format::terminal:
        return run_printer(call.out, done, detail_of(call.args)).print();
    case format::json:
        return call.print(to_json(done));
    case format::markdown:
        return call.out.write(to_markdown(done));
    case format::sarif:
        return call.print(to_sarif(done, product_version));
    }
}

} // namespace cruft::runs
