#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/executor/audit.hpp>
#include <cruft/executor/guards/neighbours.hpp>
#include <cruft/executor/tools/catalogue.hpp>
#include <cruft/sandbox/probe.hpp>
#include <cruft/sandbox/profiles.hpp>

// A call from its arrival to its audit line, whichever way it came.
namespace cruft::executor {

struct request {
    std::string id{};
    std::string tool{};
    std::string root{};
    request_policy policy{};
    std::optional<document_node> input{};
};

class service {
public:
    /// `known` holds the secrets of the server's own environment.
    service(host_settings settings, secrets::redactor known)
        : host_(std::move(settings)), secrets_(host_.workspace, host_.audit_folder, std::move(known)),
          trail_(host_.audit_folder, host_.audit_max_bytes), gate_(host_.max_concurrent) {
        trail_.reserve();
    }

    const host_settings& host() const { return host_; }

    /// `read` fills in the request, and may find it wrong; that is audited too.
    reply execute(const std::function<void(request&)>& read, const process::cancellation& stop) {
        const auto started = now();
        request asked;
        std::optional<call> work;
        reply answer;
        std::optional<std::string> problem;
        const auto fail = [&](const refusal& cause) {
            answer = reply::of(refusal(cause.kind, problem.emplace(secrets_.redact(cause.what()))));
        };
        try {
            read(asked);
            answer.body = carry_out(asked, work, stop);
        } catch (const refusal& cause) {
            fail(cause);
        } catch (const git::failed& cause) {
            console(STDERR_FILENO).line("cruft-serve: ", secrets_.redact(cause.what()));
            fail(refusal(fault::tool_failed, cause.summary, "; the server's stderr has its message"));
        } catch (const error& cause) {
            fail(refusal::of(cause));
        } catch (const process::cancelled&) {
            fail(refusal(fault::tool_failed, "the client has left"));
        } catch (const std::exception& cause) {
            fail(refusal(fault::internal_error, cause.what()));
        }
        if (!problem && work)
            problem = work->failure;
        try {
            trail_.append(audit_line(asked, work ? &*work : nullptr, started, problem));
        } catch (const error& cause) {
            const auto* tool = find_tool(asked.tool);
            const bool had_effect = work && tool != nullptr && tool->does >= effect::runs;
            return reply::of(refusal(fault::internal_error,
                                     had_effect ? "the call was made, but could not be audited: "
                                                : "the call cannot be audited, and is refused: ",
                                     cause.what()));
        }
        return answer;
    }

    /// It needs no token, and so names no path.
    reply readiness() {
        json::object checks;
        bool is_ready = true;
        const auto add = [&](const char* name, bool holds) -> json::object& {
            is_ready = is_ready && holds;
            return (checks[name] = json::object{{"ok", holds}}).as_object();
        };
        add("workspaceRoot",
            ::access(host_.workspace.c_str(), R_OK | X_OK) == 0 && is_folder(host_.workspace));
        add("git", git::find_program().has_value());
        add("allowedCommands", true)["missing"] = std::ranges::count_if(
            host_.most.commands, [&](const std::string& name) { return !find_command(host_, name); });
        try {
            trail_.reserve();
            add("auditDir", true);
        } catch (const error&) {
            add("auditDir", false);
        }
        const bool is_confined = host_.sandbox == confinement::workspace;
        auto& sandbox =
            add("sandbox", process::is_executable(process::own_binary().parent_path() / "cruft-wrap"));
        sandbox["mode"] = name_of(host_.sandbox);
        sandbox["hidesSensitiveFiles"] = is_confined;
        return {is_ready ? 200U : 503U, {{"ok", is_ready}, {"checks", checks}}};
    }

private:
    json::value carry_out(const request& asked, std::optional<call>& work,
                          const process::cancellation& stop) {
        const auto* tool = find_tool(asked.tool);
        if (tool == nullptr)
            throw refusal(fault::invalid_request, "unknown tool \"", asked.tool.substr(0, 100), '"');
        auto root = open_root(asked.root);
        secrets_.learn_aliases(root, tool->does >= effect::runs);
        auto obeyed = neighbours_.obeyed_in(root.path());
        if (secrets_.is_sensitive(root.path()) || lies_in_git_folder(root.path()))
            throw refusal(fault::policy_denied, "the root is sensitive");
        if (tool->does != effect::reads && is_within_any(root.path(), obeyed))
            throw refusal(fault::policy_denied, "the root is protected, since another project obeys it");
        std::optional<admission::ticket> turn;
        if (tool->does != effect::reads)
            turn.emplace(gate_, tool->does, root.path());
        if (tool->does >= effect::runs)
            trail_.reserve();
        work.emplace(call{host_, machine_, secrets_, history_, stop, narrowed(host_, asked.policy),
                          std::move(root), std::move(obeyed)});
        return tool->run(*work, asked.input.value());
    }

    /// Such as that of a bare repository, which can have any name.
    bool lies_in_git_folder(fs::path folder) const {
        while (folder != host_.workspace && folder.has_relative_path())
            if (git::has_repository_layout(folder = folder.parent_path()))
                return true;
        return false;
    }

    /// An absolute root may be spelt through any links that end in the workspace.
    open_folder open_root(const std::string& given) const {
        open_folder top(open_folder_at(AT_FDCWD, host_.workspace.c_str()), host_.workspace);
        if (top.fd() < 0)
            throw refusal(fault::internal_error, "the workspace cannot be opened");
        if (given.empty() || given == ".")
            return top;
        const auto real = given.starts_with('/') && !includes(given, '\0') ? real_path(given) : std::nullopt;
        return top.enter(real && is_within(*real, host_.workspace) ? real->native() : given);
    }

    std::string audit_line(const request& asked, const call* work, instant started,
                           const std::optional<std::string>& problem) const {
        const auto brief = [&](std::string_view text) {
            auto result = secrets_.redact(text);
            cut_and_mark(result, 4096);
            return json::string(result);
        };
        const auto listed = [&](const strings& words) {
            json::array list;
            for (const auto& word : std::span(words).first(std::min<std::size_t>(words.size(), 200)))
                list.emplace_back(brief(word));
            if (list.size() < words.size())
                list.emplace_back(concat("[and ", words.size() - list.size(), " more]"));
            return list;
        };
        json::object line(11);
        line["schema_version"] = schema_version;
        line["requestId"] = asked.id.empty() ? json::value() : brief(asked.id);
        line["tool"] = brief(asked.tool);
        line["root"] = brief(work != nullptr ? work->root.path().native() : asked.root);
        line["startedAt"] = format_instant(started);
        line["endedAt"] = format_instant(now());
        line["status"] = problem ? "failure" : "success";
        line["failureReason"] = problem ? json::value(brief(*problem)) : json::value();
        line["exitCode"] = work != nullptr ? to_json(work->exit_code) : json::value();
        line["touchedPaths"] = work != nullptr ? listed(work->touched) : json::array();
        line["argv"] = work != nullptr && work->argv ? json::value(listed(*work->argv)) : json::value();
        return json_line(std::move(line));
    }

    host_settings host_;
    sandbox::host machine_ = sandbox::this_host();
    history_masks history_{host_.audit_folder / "hidden-objects"};
    secret_filter secrets_;
    neighbours neighbours_{host_.workspace, secrets_};
    audit_trail trail_;
    admission gate_;
};

} // namespace cruft::executor
