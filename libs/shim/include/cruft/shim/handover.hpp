#pragma once

#include <cruft/manager_traits/script_variables.hpp>
#include <cruft/process/locate.hpp>

#include <cctype>
#include <span>

// Keeps cruft's shims and another tool's from calling each other without end.
//
// A version manager that has no version of its own to offer runs the first other `node` on PATH, which is
// cruft's shim again. So a shim that hands a command to a program that may be a shim leaves a note in the
// environment, and passes over that program if the same command comes back. Start at `handover`.
namespace cruft::shim {

/// Whether a program is certainly Node's or npm's own, and so calls no shim back. A binary's name does not
/// tell, since proto's shims are binaries named `node`.
inline bool is_original(const fs::path& program) {
    const auto file = real_path(program).value_or(program);
    const auto name = file.filename().native();
    if (manager_traits::has<&manager_traits::traits::entry_scripts>(name))
        return true;
    const auto prefix = file.parent_path().parent_path();
    return is_one_of(name, {"node", "nodejs"}) && file.parent_path().filename() == "bin" &&
           (prefix == "/usr" || is_folder(prefix / "include/node") ||
            is_folder(prefix / "lib/node_modules")) &&
           read_head(file, 2) != "#!";
}

namespace detail {

enum class origin { shims, node, unknown };

/// What has run since the process `start` handed a command over. Without /proc, that is taken to be shims.
inline origin origin_since(pid_t start) {
    if (!is_folder("/proc/self"))
        return origin::shims;
    auto found = origin::shims;
    for (pid_t ancestor = ::getpid(); ancestor != start;) {
        const auto status = read_head(concat("/proc/", ancestor, "/stat"), 512);
        ancestor = parse_number<pid_t>(before(after(after_last(status, ") "), " "), " ")).value_or(0);
        if (ancestor == 0)
            return origin::unknown;
        if (is_original(concat("/proc/", ancestor, "/exe")))
            found = origin::node;
    }
    return found;
}

} // namespace detail

/// One command on its way through the shims. A program that starts `node` or `npm` anew inherits the note
/// too, and must get the version manager again, so the note counts only for the very same command.
class handover {
public:
    /// `typed` starts with the command's name.
    explicit handover(const strings& typed)
        : name_(typed.front()), arguments_(typed.begin() + 1, typed.end()) {
        for (const char c : name_)
            variable_ += is_alphanumeric(c) ? static_cast<char>(std::toupper(c)) : '_';
        const auto note = variable(variable_.c_str()).value_or("");
        const auto fields = split(note, ':');
        if (fields.size() <= tried_field || !describes_this_command(fields))
            return;
        // A Node that starts itself again is no shim, unless it never stops. A shim for npm may well run on
        // Node.
        constexpr unsigned most_restarts = 15;
        const unsigned restarts = parse_number<std::uint8_t>(fields[restarts_field]).value_or(0);
        const auto origin = name_ == "node"
                                ? detail::origin_since(parse_number<pid_t>(fields[process_field]).value_or(0))
                                : detail::origin::shims;
        if (origin == detail::origin::node && restarts < most_restarts)
            restarts_ = restarts + 1;
        else if (origin != detail::origin::unknown)
            for (const auto program : std::span(fields).subspan(tried_field))
                tried_.emplace_back(std::string(program));
    }

    bool has_come_back() const { return !tried_.empty(); }

    bool has_tried(const fs::path& program) const { return includes(tried_, program.lexically_normal()); }

    /// Sets this process's environment for running `program`.
    void hand_to(const fs::path& program) const {
        if (is_original(program)) {
            ::unsetenv(variable_.c_str());
            return;
        }
        auto note = concat(::getpid(), ':', restarts_, ':', arguments_.size(), ':', digest_of(arguments_));
        for (const auto& each : tried_)
            note += concat(':', each);
        ::setenv(variable_.c_str(), concat(note, ':', program.lexically_normal()).c_str(), 1);
    }

private:
    /// The fields of a note, between colons.
    enum : std::uint8_t { process_field, restarts_field, count_field, digest_field, tried_field };

    /// With the working directory, and what npm sets for each script, so that a script's own npm differs.
    static std::string digest_of(std::span<const std::string> arguments) {
        auto text =
            concat(real_path(".").value_or(""), '\0', variable(manager_traits::event_variable).value_or(""),
                   '\0', variable(manager_traits::command_variable).value_or(""));
        for (const auto& word : arguments)
            text += concat('\0', word);
        return concat(std::hash<std::string>()(text));
    }

    /// A wrapper may have put arguments of its own before or after the user's.
    bool describes_this_command(const std::vector<std::string_view>& fields) const {
        const std::size_t count = parse_number<std::uint32_t>(fields[count_field]).value_or(UINT32_MAX);
        for (std::size_t first = 0; first + count <= arguments_.size(); ++first)
            if (digest_of(std::span(arguments_).subspan(first, count)) == fields[digest_field])
                return true;
        return false;
    }

    std::string name_;
    strings arguments_;
    std::string variable_ = "CRUFT_SHIM_";
    std::vector<fs::path> tried_;
    unsigned restarts_ = 0;
};

} // namespace cruft::shim
