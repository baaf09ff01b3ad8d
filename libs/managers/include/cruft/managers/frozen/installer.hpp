#pragma once

#include <cruft/managers/frozen/resolve.hpp>
#include <cruft/managers/npm/registries.hpp>
#include <cruft/managers/written_places.hpp>

// An install by pnpm, yarn or bun. Read `resolve` and `install` first.
namespace cruft::managers::frozen {

namespace detail {

inline bool is_in_ci() {
    return !is_one_of(variable("CI").value_or(""), {"", "false", "0"});
}

inline bool only_drops(const lockfile& present, const lockfile& future) {
    std::set<std::string> known;
    for (const auto& each : present.packages)
        known.insert(each.label());
    return future.size() < present.size() && std::ranges::all_of(future.packages, [&](const package& each) {
               return known.contains(each.label());
           });
}

} // namespace detail

class installer final : public packages::installer {
public:
    explicit installer(command_context context)
        : context_(std::move(context)), request_(request_of(context_)) {}

    const install_request& request() const override { return request_; }

    registry_settings registries() const override {
        auto found = context_.owner.registries(context_.root);
        const auto& settings = npm::settings_in(context_.root);
        found.logins.merge(npm::registries_of(settings, settings).logins);
        if (const auto* chosen = context_.line.find("--registry"))
            found.main = {chosen->value};
        context_.speech.add_logins(context_.root, found);
        return found;
    }

    registry_settings users_registries() const override { return context_.owner.registries(""); }

    std::unique_ptr<script_policy> scripts(const lockfile& present) const override {
        return context_.owner.scripts(context_.root, present);
    }

    script_map project_code() const override { return context_.owner.project_code(context_.root); }
    bool can_omit_project_code() const override { return false; }

    script_environment environment_of_scripts() const override {
        script_environment found{
            context_.speech.script_shell(), context_.speech.read_by_scripts(context_.root),
            context_.speech.without_hook(), context_.speech.settings_for_scripts(context_.root)};
        for (const auto& folder : {folder_of_npm(), package_around(context_.program)})
            if (folder)
                found.readable.push_back(*folder);
        for (const auto& name : context_.speech.variables_from_files(context_.root))
            found.when_confined[name] = std::nullopt;
        if (const auto proxy = users_registries().network.proxy)
            found.when_confined["https_proxy"] = found.when_confined["http_proxy"] = proxy;
        return found;
    }

    lockfile present_tree(const file_contents& files) const override {
        const auto& text = files.at(lockfile_path());
        if (!text && context_.line.is_frozen && context_.speech.needs_lockfile_to_freeze())
            throw error(failure::bad_input, lockfile_path(),
                        " does not exist, and a frozen install needs it");
        // The manager mends a lockfile with merge conflict markers as it resolves.
        const bool is_conflicted = text && contains(*text, "\n<<<<<<<") && !goes_by_lockfile();
        return read(is_conflicted ? std::nullopt : text, request_.project);
    }

    void take_only_older(std::chrono::seconds age) override { context_.min_age = age; }

    std::vector<fs::path> written_places() const override {
        const auto& line = context_.line;
        const auto& rules = context_.speech.words();
        std::vector<npm::setting> given;
        for (const auto& each : line.arguments)
            given.push_back({each.name, each.value});
        const bool links = is_listed(line.verb_words.back(), rules.global_linking);
        auto places = managers::written_places(context_.root, given, line.is_global || links).paths();
        if (line.is_global)
            places.push_back(context_.root);
        if (request_.deployment) {
            places.push_back(*request_.deployment);
            // pnpm's legacy deployment also links commands at that path from the workspace.
            for (const auto& each : line.has("--legacy") ? request_.project.members : std::vector<member>())
                places.push_back(normal_path(line.operands().back(), context_.root / each.folder) /
                                 "node_modules");
        }
        if (line.verb_words.back().starts_with("patch"))
            places.push_back(context_.root / std::string(rules.patches_folder));
        if (line.verb_words.back() == "patch-commit" && !line.operands().empty())
            places.push_back(normal_path(line.operands().back(), context_.start));
        return places;
    }

    resolution resolve(const lockfile& present, const launch_guard& guarded) const override {
        if (goes_by_lockfile() || is_complete(present))
            return {request_.project, present, {}};
        auto future = resolved_files(context_, request_, guarded);
        future.lock = read(future.files.at(lockfile_path()), future.project);
        if (request_.is_global())
            future.project.members.front().content.name = request_.project.name();
        is_repeated_ =
            context_.line.kind == action::install && std::ranges::all_of(future.files, [](const auto& each) {
                return each.second == read_if_present(each.first);
            });
        only_drops_ = context_.line.kind == action::install && context_.speech.prunes_only_as_it_resolves() &&
                      detail::only_drops(present, future.lock);
        if (makes_own_files())
            future.files.clear();
        is_resolved_ = true;
        return future;
    }

    file_contents files_to_install_from(const graph&, file_contents files,
                                        const std::map<release, manifest>&) const override {
        return files;
    }

    process::launch install(const graph& tree, const std::optional<script_hook>& hook) const override {
        const auto& line = context_.line;
        const auto& rules = context_.speech.words();
        const bool is_as_typed = is_run_as_typed();
        const auto repeating = is_repeated_ ? context_.speech.repeating_words(context_) : std::nullopt;
        auto words =
            is_as_typed ? line.verb_words : repeating.value_or(context_.speech.installing_words(line, tree));
        append(words, line.words_where([&](const std::string& name) {
            if (is_as_typed || is_listed(name, rules.placing_options) || name.starts_with("--config."))
                return !is_listed(name, rules.directory_options) && name != approving_option_name;
            return line.kind == action::install && !is_carried_out_by_cruft(rules, name) &&
                   !is_listed(name, rules.resolving_options);
        }));
        const bool adds_globally = line.is_global && line.kind == action::add;
        for (const auto& key : adds_globally ? request_.approvals : strings())
            if (const auto approved = wanted_package::parse(key);
                source_of(approved.spec) == source::registry && !approved.name.empty())
                append(words, context_.speech.building_options(approved.name));
        auto command = launch_of(context_, std::move(words), context_.start);
        if (context_.min_age && is_as_typed)
            context_.speech.take_only_older(command, *context_.min_age);
        if (hook) {
            context_.speech.add_hook(command, *hook);
            context_.speech.complete_hook(context_, command, *hook, is_as_typed || has_git_dependency(tree));
        }
        return command;
    }

    std::optional<process::launch> test(const graph&, const std::optional<script_hook>& hook) const override {
        if (!request_.runs_tests)
            return std::nullopt;
        auto command = launch_of(context_, {}, context_.start);
        if (hook)
            context_.speech.add_hook(command, *hook);
        command.argv.emplace_back("test");
        return command;
    }

    std::optional<lockfile> installed_tree() const override { return std::nullopt; }

private:
    fs::path lockfile_path() const { return context_.root / request_.lockfile_name; }

    /// An empty file is how a project tells yarn where its root is.
    lockfile read(std::optional<std::string> text, const packages::project& project) const {
        if (!text || trim(*text).empty() || context_.speech.converts(*text))
            return {};
        return context_.owner.read_lockfile(std::move(*text), lockfile_path().native(), project);
    }

    bool goes_by_lockfile() const {
        const auto& line = context_.line;
        const bool is_frozen_by_ci = line.kind == action::install && context_.speech.freezes_in_ci() &&
                                     detail::is_in_ci() &&
                                     !line.has(context_.speech.words().unfreezing_options);
        const auto status = status_of(lockfile_path());
        return line.kind == action::keep_tree || (line.is_global && line.kind == action::remove) ||
               ((line.is_frozen || is_frozen_by_ci) && status && status->st_size > 0);
    }

    bool is_complete(const lockfile& present) const {
        if (!context_.speech.keeps_complete_lockfile() || context_.line.kind != action::install ||
            present.size() == 1)
            return false;
        const graph tree(request_.project, present, request_.lockfile_name);
        return tree.stale.unmet.empty() && tree.lock.missing.empty() && tree.lock.doubts.empty();
    }

    /// Then it finds the files as they were. A frozen install in the place of a removal would leave the
    /// package there.
    bool makes_own_files() const {
        const auto kind = context_.line.kind;
        if (request_.is_global())
            return kind != action::add || request_.holder_of_projects == context_.root;
        const bool adds_itself = kind == action::add && context_.speech.must_add_by_itself(context_);
        return (kind == action::remove || kind == action::dedupe || adds_itself || only_drops_) &&
               !context_.speech.leaves_overrides_out(context_);
    }

    /// Otherwise a frozen install of the judged lockfile takes its place.
    bool is_run_as_typed() const {
        const auto& line = context_.line;
        const auto& rules = context_.speech.words();
        return line.kind == action::keep_tree || line.is_global || makes_own_files() ||
               line.has(rules.unpacking_options) ||
               is_listed(line.verb_words.back(), rules.frozen_installs) ||
               (!is_resolved_ && !goes_by_lockfile());
    }

    /// The package to which a manager's program belongs, if it came in one.
    static std::optional<fs::path> package_around(const fs::path& program) {
        const auto folder = real_path(program).value_or("/").parent_path();
        for (const auto& each : {folder, folder.parent_path()})
            if (contains(each.native(), "/node_modules/") && is_file(each / "package.json"))
                return each;
        return std::nullopt;
    }

    command_context context_;
    install_request request_;
    mutable bool is_resolved_ = false, is_repeated_ = false, only_drops_ = false;
};

} // namespace cruft::managers::frozen
