#include <cruft/core/files/temporary.hpp>
#include <cruft/locked/grant_files.hpp>
#include <cruft/locked/variables.hpp>

#include "support/fuzz.hpp"

/// The grants that a project asks for, or else a variable.
void check(std::string_view input) {
    using namespace cruft;
    if (!input.starts_with('{')) {
        environment variables;
        variables.set(std::string(before(input, "=")), std::string(after(input, "=")));
        locked::sort_variables(variables);
        return;
    }
    const temporary_folder folder("cruft-fuzz");
    make_folders(folder.path() / ".cruft");
    write_file(locked::projects_file(folder.path()), input);
    const auto requested = locked::load_requests(folder.path());
    locked::as_accepted(requested, folder.path());
    locked::save_requests(folder.path(), requested);
    expect_no_error([&] {
        expect(locked::fingerprint_of(locked::load_requests(folder.path())) ==
               locked::fingerprint_of(requested));
    });
}
