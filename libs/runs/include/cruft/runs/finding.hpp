#pragma once

#include <cruft/core/json/write.hpp>

namespace cruft::runs {

enum class severity { low, medium, high, critical };

constexpr auto names_of(severity) {
    return name_list("low", "medium", "high", "critical");
}

enum class confidence { low, medium, high };

constexpr auto names_of(confidence) {
    return name_list("low", "medium", "high");
}

enum class category { secret, shell, subprocess, deserialization, network, filesystem, dependency };

constexpr auto names_of(category) {
    return name_list("secret", "shell", "subprocess", "deserialization", "network", "filesystem",
                     "dependency");
}

struct category_facts {
    std::string_view rule_id;
    std::string_view title;
};

constexpr category_facts facts_of(category which) {
    constexpr auto all = std::to_array<category_facts>({{"NF-SECRET", "Hard-coded secret"},
                                                        {"NF-SHELL", "Shell or code injection"},
                                                        {"NF-SUBPROCESS", "Unsafe subprocess"},
                                                        {"NF-DESER", "Unsafe deserialization"},
                                                        {"NF-NET", "Suspicious network use"},
                                                        {"NF-FS", "Unsafe file access"},
                                                        {"", "Dependency risk"}});
    return all.at(static_cast<std::size_t>(which));
}

/// Against a baseline or a merge base.
enum class novelty { added, existing };

constexpr auto names_of(novelty) {
    return name_list("new", "existing");
}

/// It holds nothing of the file's text. Columns count code points from 1, and the end is exclusive.
struct finding {
    std::string id{};
    std::string fingerprint{};
    std::string rule_id{};
    category kind{};
    severity grade{};
    confidence certainty{};
    std::string message{};
    std::string path{};
    std::uint32_t start_line = 1, end_line = 1, start_column = 1, end_column = 1;
    std::string action{};
    std::string source{};
    strings evidence{};
    std::optional<novelty> state{};
    std::string content_hash{}; ///< The fingerprint less the path, to follow a renamed file. Never stored.
    std::string package{};      ///< For a finding of cruft-trust, its subject. It is not stored.

    bool counts() const { return state != novelty::existing; }

    static void fields(auto& self, auto field) {
        field("id", self.id);
        field("fingerprint", self.fingerprint);
        field("ruleId", self.rule_id);
        field("category", self.kind);
        field("severity", self.grade);
        field("confidence", self.certainty);
        field("message", self.message);
        field("filePath", self.path);
        field("startLine", self.start_line);
        field("endLine", self.end_line);
        field("startColumn", self.start_column);
        field("endColumn", self.end_column);
        field("recommendedAction", self.action);
        field("source", self.source);
        field("evidenceIds", self.evidence);
        field("state", self.state);
    }
};

/// Gravest first, and numbered.
inline void arrange(std::vector<finding>& findings) {
    std::ranges::stable_sort(findings, std::greater(),
                             [](const finding& each) { return std::pair(each.counts(), each.grade); });
    for (std::size_t index = 0; index < findings.size(); ++index)
        findings[index].id = concat('F', index + 1);
}

enum class omission {
    excluded,
    ignored,
    link,
    special,
    binary,
    too_large,
    unreadable,
    unparsed,
    syntax_errors,
    file_limit
};

constexpr auto names_of(omission) {
    return name_list("excluded", "ignored", "link", "special", "binary", "too-large", "unreadable",
                     "unparsed", "syntax-errors", "file-limit");
}

/// A file or folder that was not scanned, or if `unparsed` only for secrets, or around its `syntax_errors`
/// only in part.
struct skipped {
    std::string path;
    omission reason{};
    std::optional<std::string> sha256{};

    static void fields(auto& self, auto field) {
        field("path", self.path);
        field("reason", self.reason);
        field("sha256", self.sha256);
    }
};

struct scan_settings {
    std::uint32_t max_files = 200'000;
    std::uint32_t max_file_bytes = 16U << 20;
    strings exclude_dirs{"node_modules", ".git",  ".next",       "dist",     "build", "vendor",
                         "venv",         ".venv", "__pycache__", "coverage", ".data", ".nodeforge"};
    bool honours_gitignore = true;
    std::string own_folder{}; ///< Where runs are stored, relative to the base.
};

} // namespace cruft::runs
