#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/core/json/record.hpp>
#include <cruft/core/text/suggest.hpp>
#include <cruft/runs/finding.hpp>

// The settings of the verification tools.
namespace cruft::runs {

enum class test_network { denied, allowed };

constexpr auto names_of(test_network) {
    return name_list("denied", "allowed");
}

enum class on_blocked { blocked, ignore };

constexpr auto names_of(on_blocked) {
    return name_list("blocked", "ignore");
}

enum class runner { npm, pnpm, yarn, vitest, jest, node, pytest, go };

constexpr auto names_of(runner) {
    return name_list("npm", "pnpm", "yarn", "vitest", "jest", "node", "pytest", "go");
}

enum class provider { openai_compatible, openai, openrouter, featherless, none };

constexpr auto names_of(provider) {
    return name_list("openai-compatible", "openai", "openrouter", "featherless", "none");
}

/// The variable that holds a provider's key, its API, and the model that is asked by default.
struct provider_facts {
    const char* key_variable;
    const char* url;
    const char* model;
};

constexpr provider_facts facts_of(provider which) {
    if (which == provider::openrouter)
        return {"OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "openai/gpt-4o-mini"};
    if (which == provider::featherless)
        return {"FEATHERLESS_API_KEY", "https://api.featherless.ai/v1", "Qwen/Qwen2.5-7B-Instruct"};
    return {"OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-4o-mini"};
}

enum class storage_backend { files, memory };

constexpr auto names_of(storage_backend) {
    return name_list("fs", "memory");
}

struct analysis_settings {
    bool is_enabled = false;
    provider by = provider::openai_compatible;
    std::optional<std::string> model{}, base_url{};
    std::uint32_t max_findings = 10;

    std::string url() const { return std::string(without_suffix(base_url.value_or(facts_of(by).url), "/")); }

    void use(std::string_view name) {
        by = choose<provider>(name, "provider");
        is_enabled = by != provider::none;
    }
};

struct config {
    scan_settings scan{};
    std::optional<std::string> baseline{};
    bool runs_tests = true;
    std::uint32_t test_timeout_ms = 30'000, install_timeout_ms = 600'000;
    test_network network = test_network::denied;
    std::optional<runner> forced_runner{};
    std::optional<strings> forced_command{};
    on_blocked blocked_tests = on_blocked::blocked;
    analysis_settings analysis{};
    storage_backend storage = storage_backend::files;
    std::string storage_dir = ".cruft/runs";
    bool keeps_artifacts = true;

    bool project_wants_analysis = false; ///< Which it cannot have.

    /// The one list from which the reader, cruft-init's file and the schema come.
    static void each_setting(auto& self, auto setting) {
        setting("scan.maxFiles", self.scan.max_files, "Reaching this many files blocks the run");
        setting("scan.maxFileBytes", self.scan.max_file_bytes,
                "A larger file is hashed and listed, not scanned");
        setting("scan.excludeDirs", self.scan.exclude_dirs,
                "Folders that are not scanned, as .gitignore would name them");
        setting("scan.baseline", self.baseline, "A file of findings that no longer count");
        setting("tests.enabled", self.runs_tests, "Whether review runs the tests");
        setting("tests.timeoutMs", self.test_timeout_ms, "Each test command is ended after this time");
        setting("tests.installTimeoutMs", self.install_timeout_ms,
                "The same for installing a ref's dependencies");
        setting("tests.network", self.network, "\"allowed\" lets the tests reach public hosts");
        setting("tests.runnerOverride", self.forced_runner, "The runner to use in place of those detected");
        setting("tests.commandOverride", self.forced_command,
                "A command to run in its place, as a list of words");
        setting("tests.onBlocked", self.blocked_tests, "\"ignore\" lets review go on if tests cannot run");
        setting("analysis.enabled", self.analysis.is_enabled,
                "Ask a model about findings; not from a project's file");
        setting("analysis.provider", self.analysis.by, "Whose API and key; not from a project's file");
        setting("analysis.model", self.analysis.model,
                "Another than the provider's default; not from a project's file");
        setting("analysis.baseUrl", self.analysis.base_url, "Another server; not from a project's file");
        setting("analysis.maxFindings", self.analysis.max_findings, "The most findings that are sent");
        setting("storage.backend", self.storage, "\"memory\" stores no run");
        setting("storage.dir", self.storage_dir, "Where runs are stored");
        setting("report.artifacts", self.keeps_artifacts, "Store the redacted output of commands with a run");
    }
};

inline constexpr const char* config_name = ".cruft/config.json";

/// Unknown fields are ignored, and one that is missing or null stays as it is.
inline void read_settings(const document_node& root, config& settings) {
    config::each_setting(settings, [&]<class Value>(std::string_view name, Value& value, std::string_view) {
        const document_node given = root[before(name, ".")][after(name, ".")];
        if (!given)
            return;
        read_into(given, value);
        if constexpr (std::same_as<Value, std::uint32_t>)
            if (value == 0)
                given.reject('"', given.key(), "\" must be above 0");
        if constexpr (std::same_as<Value, std::string> || std::same_as<Value, std::optional<strings>>)
            if (value ==
                std::optional(std::conditional_t<std::same_as<Value, std::string>, std::string, strings>()))
                given.reject('"', given.key(), "\" must not be empty");
    });
}

/// A project: where its settings lie and its runs are stored.
struct project {
    fs::path root;
    config settings{};
    bool may_store_outside = false;

    /// Checked at each use, since a test can put a link in its way.
    fs::path store() const {
        auto folder = normal_path(fs::weakly_canonical(normal_path(settings.storage_dir, root)));
        if (!may_store_outside && (!is_within(folder, root) || folder == root ||
                                   includes(split(folder.lexically_relative(root).native(), '/'), ".git")))
            throw error(failure::bad_input, "storage.dir leads to ", folder,
                        ", but a project may store its runs only in a folder of its own");
        return folder;
    }
};

/// The nearest folder at or above a path that has settings or a repository. The home folder is nobody's
/// project.
inline std::optional<fs::path> root_around(fs::path folder) {
    for (const auto home = real_home(); !is_within(home, folder); folder = folder.parent_path())
        if (is_file(folder / config_name) || cruft::status_of(folder / ".git"))
            return folder;
    return std::nullopt;
}

/// That of `target` if it has one, else that of the working directory.
inline fs::path root_for(const fs::path& target) {
    return root_around(target).value_or(root_around(fs::current_path()).value_or(fs::current_path()));
}

/// The user's settings, and over them those of the file that is `named`, or else the project's.
inline project load_project(const fs::path& root, const std::optional<std::string>& named) {
    project found{root};
    auto& settings = found.settings;
    if (const auto own =
            variable("HOME") ? read_json_if_present(settings_folder() / "config.json") : std::nullopt)
        read_settings(own->object(), settings);
    const auto users = settings;
    if (named) {
        read_settings(read_named_json(*named).object(), settings);
    } else if (const auto file = read_json_if_present(root / config_name)) {
        read_settings(file->object(), settings);
        settings.project_wants_analysis = settings.analysis.is_enabled && !users.analysis.is_enabled;
        const auto most = std::min(settings.analysis.max_findings, users.analysis.max_findings);
        (settings.analysis = users.analysis).max_findings = most;
    }
    settings.analysis.is_enabled &= settings.analysis.by != provider::none;
    if (const auto name = variable("CRUFT_ANALYSIS_PROVIDER"))
        settings.analysis.use(*name);
    if (const auto url = variable("CRUFT_ANALYSIS_URL"))
        settings.analysis.base_url = url;
    found.may_store_outside =
        settings.storage_dir != config().storage_dir && (named || settings.storage_dir == users.storage_dir);
    found.store();
    return found;
}

} // namespace cruft::runs
