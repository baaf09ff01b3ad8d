#pragma once

#include <cruft/executor/fault.hpp>
#include <cruft/sandbox/plan.hpp>
#include <cruft/secrets/in_files.hpp>

// The one place that decides what an agent may not see or change, and that redacts what it does see.
namespace cruft::executor {

/// Of a file or folder, by its own name.
inline bool is_sensitive_name(std::string_view given) {
    const auto name = lowercase(given);
    const auto ending = contains(name, ".") ? after_last(name, ".") : "";
    return is_one_of(name, {".env", ".npmrc", ".netrc", ".pypirc", ".git-credentials", ".aws", ".ssh", ".git",
                            ".crew-audit"}) ||
           name.starts_with(".env.") || name.starts_with("id_rsa") || name.starts_with("id_dsa") ||
           name.starts_with("id_ecdsa") || name.starts_with("id_ed25519") ||
           is_one_of(ending, {"pem", "key", "p12", "pfx", "jks", "keystore"}) ||
           (is_one_of(ending, {"json", "yaml", "yml", "toml"}) &&
            is_one_of(after_last(std::string_view(name).substr(0, name.size() - ending.size() - 1), "."),
                      {"credentials", "secrets"}));
}

class veil {
public:
    veil(fs::path workspace, fs::path audit_folder, secrets::redactor known)
        : workspace_(std::move(workspace)), audit_folder_(std::move(audit_folder)), known_(std::move(known)) {
    }

    /// Paths are absolute, in the workspace, and free of links.
    bool is_sensitive(const fs::path& path) const {
        return is_within(path, audit_folder_) ||
               std::ranges::any_of(split(inner(path), '/'), is_sensitive_name);
    }

    /// What would later run outside the sandbox, in any repository of the workspace.
    bool is_protected(const fs::path& path) const {
        const auto steps = lowercase(concat('/', inner(path), '/'));
        return std::ranges::any_of(sandbox::protected_names,
                                   [&](const char* name) { return contains(steps, concat('/', name, '/')); });
    }

    bool is_off_limits(const fs::path& path) const { return is_sensitive(path) || is_protected(path); }

    std::string redact(std::string_view text) const { return secrets::redact_source(known_.by_value(text)); }
    strings redact(const strings& argv) const { return known_(argv); }

    /// The text that an agent wrote, with the secrets put back that it saw as markers in `original`. A line
    /// with a marker must be as it was read; else nobody can tell what belongs there.
    std::string restore(const std::string& written, const std::string& original) const {
        const auto seen = redact(original);
        if (seen == original || !contains(written, secrets::redacted))
            return written;
        const auto real_lines = split(original, '\n'), seen_lines = split(seen, '\n');
        const auto refuse = [](std::string_view why) {
            return refusal(fault::conflict, "nothing was written: ", why, ". Leave each line with ",
                           secrets::redacted, " as it is, or replace the marker");
        };
        if (real_lines.size() != seen_lines.size())
            throw refuse("the file holds a secret of several lines");
        std::map<std::string_view, std::vector<std::string_view>> meanings;
        for (std::size_t index = 0; index < seen_lines.size(); ++index)
            if (contains(seen_lines[index], secrets::redacted))
                meanings[trim(seen_lines[index])].push_back(trim(real_lines[index]));
        std::map<std::string_view, std::size_t> used;
        strings lines;
        for (const auto line : split(written, '\n')) {
            auto& result = lines.emplace_back(line);
            if (!contains(line, secrets::redacted))
                continue;
            const auto& candidates = meanings[trim(line)];
            if (used[trim(line)] == candidates.size())
                throw refuse(concat("line ", lines.size(), " has a marker, and is not a line of the file"));
            result.replace(line.find(trim(line)), trim(line).size(), candidates[used[trim(line)]++]);
        }
        for (const auto& [line, count] : used)
            if (const auto& all = meanings[line];
                count != all.size() && std::ranges::count(all, all.front()) != std::ssize(all))
                throw refuse("lines that look alike hold different secrets, and some of them are gone");
        auto restored = join(lines, "\n");
        if (redact(restored) != redact(written))
            throw refuse("a secret would no longer be recognised as one");
        return restored;
    }

private:
    std::string_view inner(const fs::path& path) const {
        return std::string_view(path.native()).substr(std::min(workspace_.size(), path.size()));
    }

    fs::path workspace_;
    fs::path audit_folder_;
    secrets::redactor known_;
};

inline constexpr std::string_view truncation_mark = "\n\n[truncated]";

/// Cuts text that is redacted already, between two characters. True if there was too much.
inline bool cut_to(std::string& text, std::size_t most) {
    if (text.size() <= most)
        return false;
    while (most > 0 && (text[most] & 0xC0) == 0x80)
        --most;
    text.resize(most);
    return true;
}

inline bool cut_and_mark(std::string& text, std::size_t most) {
    const bool is_cut = cut_to(text, most);
    text += is_cut ? truncation_mark : "";
    return is_cut;
}

} // namespace cruft::executor
