#pragma once

#include <cruft/core/text/url.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/http/client.hpp>
#include <cruft/runs/config.hpp>
#include <cruft/runs/services.hpp>

// Whether cruft-review and its kin would work here. A warning foretells a blocked run.
namespace cruft::doctor {

enum class health { ok, warning, error };

constexpr auto names_of(health) {
    return name_list("ok", "warning", "error");
}

struct check {
    std::string name;
    health status;
    std::string detail;

    static void fields(auto& self, auto field) {
        field("check", self.name);
        field("status", self.status);
        field("detail", self.detail);
    }
};

/// Whether this path could be written, or made.
inline bool could_write(const fs::path& path, bool as_folder) {
    auto nearest = path;
    while (!status_of(nearest))
        nearest = nearest.parent_path();
    return (nearest == path && !as_folder ? is_file(path) : is_folder(nearest)) &&
           ::access(nearest.c_str(), W_OK) == 0;
}

inline void check_programs(std::vector<check>& checks) {
    const auto git = git::find_program();
    const auto told =
        git ? process::collect({*git, {"git", "--version"}}, {std::chrono::seconds(10)}).output.head : "";
    checks.push_back(
        {"git", told.empty() ? health::warning : health::ok,
         told.empty() ? "not found: refs and pull requests would be blocked" : std::string(trim(told))});
    for (const auto name : names_of(runs::runner{})) {
        auto program = process::find_on_path(std::string(name));
        for (const char* folder : {"node_modules/.bin", ".venv/bin"})
            if (const auto own = fs::current_path() / folder / std::string(name); process::is_executable(own))
                program = own;
        checks.push_back({concat("runner ", name), program ? health::ok : health::warning,
                          program ? program->native() : "not found: its suites would be blocked"});
    }
}

/// No token is sent: any answer shows that the server can be reached.
inline check check_server(const char* name, const std::string& url) {
    const auto answer = http::fetch({url}, {.attempts = 1, .follows_redirects = false});
    return {name, answer.status != 0 ? health::ok : health::warning,
            concat(without_credentials(url), answer.status != 0 ? " answers" : ": " + answer.failure)};
}

inline std::vector<check> check_verification(const std::optional<std::string>& named_config,
                                             bool may_connect) {
    std::vector<check> checks;
    check_programs(checks);
    runs::analysis_settings analysis;
    try {
        const auto owner = runs::load_project(runs::root_for(fs::current_path()), named_config);
        analysis = owner.settings.analysis;
        const auto file = named_config.value_or((owner.root / runs::config_name).native());
        checks.push_back({"config", health::ok,
                          status_of(file) ? file + " is valid" : "the defaults; cruft-init writes them out"});
        const bool stores = could_write(owner.store(), true);
        checks.push_back({"storage", stores ? health::ok : health::warning,
                          concat(owner.store(), stores ? " can" : " cannot", " be written")});
    } catch (const error& problem) {
        checks.push_back({"config", health::error, problem.what()});
    }
    checks.push_back({"token GITHUB_TOKEN", runs::github_token() ? health::ok : health::warning,
                      runs::github_token() ? "present" : "absent: only public pull requests, at a low rate"});
    for (const auto provider :
         {runs::provider::openai, runs::provider::openrouter, runs::provider::featherless}) {
        const std::string name = facts_of(provider).key_variable;
        const bool is_present = variable(name.c_str()).has_value(),
                   is_needed = analysis.is_enabled && name == facts_of(analysis.by).key_variable;
        checks.push_back({"token " + name, is_needed && !is_present ? health::warning : health::ok,
                          is_present ? "present" : "absent"});
    }
    if (may_connect)
        checks.push_back(check_server("github", runs::github_api()));
    if (may_connect && analysis.is_enabled)
        checks.push_back(check_server("analysis", analysis.url() + "/models"));
    return checks;
}

} // namespace cruft::doctor
