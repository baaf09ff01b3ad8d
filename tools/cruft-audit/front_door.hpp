#pragma once

#include <cruft/core/files/line_reader.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/core/json/record.hpp>
#include <cruft/evidence/audit_log.hpp>

#include <deque>
#include <functional>

// The audit log of cruft-wrap and cruft-trust, as a person wants to see it.
namespace cruft::audit {

struct denied_access {
    sandbox::access kind{};
    std::string target{};
    bool is_credential = false;
    std::optional<std::string> by{}; ///< The package whose script it was.

    static void fields(auto& self, auto field) {
        field("kind", self.kind);
        field("target", self.target);
        field("credential", self.is_credential);
        field("package", self.by);
    }
};

struct logged_run {
    std::string started_at{};
    std::string cwd{};
    strings argv{};
    std::optional<int> exit_code{}, signal{};
    std::optional<std::string> problem{};
    std::vector<denied_access> denied{};

    static void fields(auto& self, auto field) {
        field("started_at", self.started_at);
        field("cwd", self.cwd);
        field("argv", self.argv);
        field("exit_code", self.exit_code);
        field("signal", self.signal);
        field("error", self.problem);
        field("denied", self.denied);
    }
};

inline logged_run read_logged_run(const document_node& root) {
    require_schema_version(root);
    const auto outcome = read_as<evidence::stored_outcome>(root.required("outcome"));
    logged_run found{.started_at = root["started_at"].string(),
                     .cwd = root["cwd"].string(),
                     .argv = root.required("argv").string_list(),
                     .exit_code = outcome.exit_code,
                     .signal = outcome.signal,
                     .problem = outcome.problem};
    const auto add = [&](const document_node& watched, const std::optional<std::string>& by) {
        for (const auto& each : read_as<sandbox::observations>(watched).denied)
            found.denied.push_back({each.kind, each.target, each.is_credential, by});
    };
    add(root["sandbox"], std::nullopt);
    for (const document_node script : root["lifecycle_script_facts"].elements())
        add(script, script["subject"].string());
    return found;
}

/// Which runs to show.
struct selection {
    bool only_denied = false;
    std::optional<std::size_t> last{};

    bool covers(const logged_run& run) const {
        return !only_denied || !run.denied.empty() || run.exit_code == exit_code_of(failure::blocked);
    }
};

/// Reads logs of any size. It holds no runs but those that may turn out to be the last.
class log_reader {
public:
    /// `show` gets the selected runs, oldest first.
    log_reader(selection wanted, std::function<void(const logged_run&)> show)
        : wanted_(wanted), show_(std::move(show)) {}

    /// A file, a pipe, or `-` for standard input.
    void read(const std::string& name) {
        const descriptor file(name == "-" ? ::dup(STDIN_FILENO) : ::open(name.c_str(), O_RDONLY | O_CLOEXEC));
        if (!file)
            throw_errno(failure::bad_input, "cannot read ", name);
        line_reader lines(file.get(), name, longest_record);
        for (std::size_t number = 1; auto line = lines.next(); ++number) {
            if (!line->is_cut && trim(line->text).empty())
                continue;
            if (auto run = line->is_cut ? std::nullopt : parse(std::move(line->text)))
                take(std::move(*run));
            else if (++damaged_count <= most_damaged)
                damaged.push_back(concat(name, ':', number));
        }
    }

    /// With its rotated files, oldest first.
    void read_default_log() {
        for (int age = evidence::log_generations; age >= 0; --age) {
            const auto name = concat(evidence::default_log_path(), age > 0 ? concat('.', age) : "");
            if (is_file(name))
                read(name);
            else if (status_of(name) || (errno != ENOENT && errno != ENOTDIR))
                throw error(failure::bad_input, name, " is no regular file that can be read");
        }
    }

    void finish() {
        for (const auto& run : std::exchange(latest_, {}))
            show_(run);
    }

    std::size_t record_count = 0;
    std::size_t damaged_count = 0; ///< Of lines that are no record, which a full disk can leave.
    strings damaged;               ///< The places of the first of them.

private:
    static constexpr std::size_t longest_record = std::size_t{64} << 20, most_damaged = 1000;

    static std::optional<logged_run> parse(std::string line) try {
        return read_logged_run(parse_json(std::move(line), "the record").object());
    } catch (const error&) {
        return std::nullopt;
    }

    void take(logged_run run) {
        ++record_count;
        if (!wanted_.covers(run))
            return;
        if (!wanted_.last)
            return show_(run);
        latest_.push_back(std::move(run));
        if (latest_.size() > *wanted_.last)
            latest_.pop_front();
    }

    selection wanted_;
    std::function<void(const logged_run&)> show_;
    std::deque<logged_run> latest_;
};

} // namespace cruft::audit
