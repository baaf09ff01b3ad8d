#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/temporary.hpp>

namespace cruft::locked {

/// Set where the command that a shim has handed to cruft-trust is recorded, so that its runs are too.
inline constexpr const char* recording_variable = "CRUFT_RECORDS_RUNS";

/// Some managers drop the output of the scripts and hooks that they run. So what cruft has to say of those is
/// collected in a file, and printed when the manager has ended.
class deferred_notes {
public:
    static constexpr const char* variable_name = "CRUFT_NOTES";

    explicit deferred_notes(const temporary_folder& folder) : file_(folder.path() / file_name) {
        write_file(file_, "", 0600);
    }

    const fs::path& file() const { return file_; }
    void print(const console& err) const { err.write(read_if_present(file_).value_or("")); }

    /// Closed where there is no such file, or the user is watching.
    static descriptor open_inherited() {
        const fs::path file = variable(variable_name).value_or("");
        if (file.filename() != file_name || ::isatty(STDERR_FILENO) != 0 ||
            !temporary_folder::is_name_of_one(file.parent_path().filename().native()))
            return {};
        return descriptor(::open(file.c_str(), O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    }

private:
    static constexpr const char* file_name = "deferred-notes";

    fs::path file_;
};

} // namespace cruft::locked
