#pragma once

#include <cruft/executor/fault.hpp>
#include <cruft/executor/guards/sensitive_aliases.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/sandbox/plan/plan.hpp>
#include <cruft/sandbox/protection/names.hpp>
#include <cruft/secrets/in_files.hpp>
#include <cruft/secrets/paths.hpp>

// The one place that decides what an agent may not see or change, and that redacts what it does see.
namespace cruft::executor {

/// Of a file or folder by its own last names, whatever lies above them.
inline bool is_sensitive_name(std::string_view path) {
    return is_one_of(lowercase(after_last(path, "/")), {".git", ".crew-audit"}) ||
           secrets::names_credentials(path);
}

/// A file of a sensitive name that projects commit, and that holds no secret. git fails on a tracked file
/// that it cannot read, so commands may read these.
inline bool is_harmless_to_commands(std::string_view name, std::string_view text) {
    if (name == ".npmrc")
        return secrets::redact_source(text) == text &&
               std::ranges::all_of(split(text, '\n'), [](std::string_view line) {
                   const auto key = trim(before(line, "="));
                   const bool is_remark =
                       (key.starts_with('#') || key.starts_with(';')) && !contains(line, "=");
                   return trim(line).empty() || is_remark ||
                          (contains(line, "=") && is_made_of(key, "-@:[]") && lowercase(key) == key &&
                           !secrets::is_credential_variable(key));
               });
    if (name == ".envrc")
        return secrets::redact_source(text) == text && !contains(text, "=");
    if (name.ends_with(".pem"))
        return secrets::is_public_certificate(text);
    return secrets::is_env_template(name);
}

class secret_filter {
public:
    secret_filter(fs::path workspace, fs::path audit_folder, secrets::redactor known)
        : workspace_(std::move(workspace)), audit_folder_(std::move(audit_folder)), known_(std::move(known)),
          aliases_(audit_folder_ / "hidden-files", workspace_) {}

    /// Paths are absolute, in the workspace, and free of links.
    bool is_sensitive(const fs::path& path) const {
        return has_sensitive_path(path) || is_sensitive_by_use(path);
    }

    /// Whether a file is sensitive by another name that it has, or by what it holds.
    bool is_sensitive_by_use(const fs::path& path) const {
        return aliases_.has(path) || (sandbox::may_hold_tokens(path) && sandbox::has_tokens(path));
    }

    /// The sandbox shows commands a manager's settings without their tokens, so that the manager still works.
    bool is_hidden_from_commands(const fs::path& path) const {
        return has_sensitive_path(path) || (!sandbox::may_hold_tokens(path) && aliases_.has(path));
    }

    /// What the sensitive links lead to.
    std::vector<fs::path> link_targets() const { return aliases_.targets(); }

    /// Notes the other names of a file, if this one is sensitive.
    void learn_alias(const fs::path& path) const {
        if (secrets::names_credentials(path.native()) && !secrets::is_env_template(path.filename().native()))
            aliases_.learn(path, workspace_);
    }

    void learn_hidden_files(const fs::path& folder, sandbox::search_depth depth) const {
        for (const auto& file : sandbox::hidden_files_of(folder, depth))
            if (!has_sensitive_path(file))
                aliases_.add(file);
    }

    /// Looks for what is sensitive under another name in a root, at once or else if it has not done so
    /// lately.
    void learn_aliases(const open_folder& root, bool at_once) const {
        if (!at_once && !aliases_.is_due(root.path()))
            return;
        // A link at the top of a repository may lead into the folder that is the root.
        const auto repository = git::top_around(root.path());
        const auto top = repository && is_within(*repository, workspace_) ? *repository : root.path();
        sensitive_aliases::likely_folders folders;
        sensitive_aliases::note_folder(root.path(), folders);
        learn_hidden_files(top, sandbox::search_depth::whole);
        walk_tree(top, {[&](const fs::path& path, entry_kind, int) {
                      const auto name = path.filename().native();
                      if (name == ".git" || sandbox::is_package_folder(name))
                          return next_step::skip;
                      const bool is_named = secrets::names_credentials(path.native());
                      if (is_named || name == "package.json")
                          sensitive_aliases::note_folder(path.parent_path(), folders);
                      if (is_named)
                          learn_alias(path);
                      return next_step::enter;
                  }});
        aliases_.note_look(root.path(), std::move(folders));
    }

    /// By its name, it would later run outside the sandbox.
    bool is_protected(const fs::path& path) const {
        return sandbox::protected_part(without_prefix(inner(path), "/")).has_value();
    }

    std::string redact(std::string_view text) const { return secrets::redact_source(known_.by_value(text)); }
    strings redact(const strings& argv) const { return known_(argv); }

private:
    bool has_sensitive_path(const fs::path& path) const {
        const auto relative = without_prefix(inner(path), "/");
        return is_within(path, audit_folder_) || secrets::is_credential_path(relative) ||
               std::ranges::any_of(split(relative, '/'), is_sensitive_name);
    }

    std::string_view inner(const fs::path& path) const {
        return std::string_view(path.native()).substr(std::min(workspace_.size(), path.size()));
    }

    fs::path workspace_;
    fs::path audit_folder_;
    secrets::redactor known_;
    mutable sensitive_aliases aliases_;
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
