#pragma once

#include <cruft/executor/mcp/message_id.hpp>
#include <cruft/executor/request_pool.hpp>
#include <cruft/executor/service.hpp>
#include <poll.h>

// The Model Context Protocol over stdio: the revisions that start with `initialize`, and the one that does
// not.
namespace cruft::executor {

class mcp_server {
public:
    mcp_server(service& tools, std::string_view version)
        : tools_(tools), identity_{{"name", "cruft-serve"}, {"version", version}} {}

    /// Until its input ends or `draining` is requested, and then until the calls under way are answered.
    void serve(const process::cancellation& draining) {
        request_pool calls(max_calls);
        std::string buffer(std::size_t{64} << 10, '\0');
        incoming message;
        while (!draining.is_requested() && !has_lost_client_) {
            pollfd source{STDIN_FILENO, POLLIN, 0};
            if (::poll(&source, 1, 100) <= 0)
                continue;
            const auto got =
                uninterrupted([&] { return ::read(STDIN_FILENO, buffer.data(), buffer.size()); });
            if (got <= 0)
                return take(std::move(message), calls);
            bool follows_line_end = false;
            for (const auto piece : split({buffer.data(), static_cast<std::size_t>(got)}, '\n')) {
                if (std::exchange(follows_line_end, true))
                    take(std::exchange(message, {}), calls);
                message.append(piece, tools_.host().request_max_bytes);
            }
        }
    }

private:
    static constexpr std::size_t max_calls = 64;
    static constexpr int parse_error = -32700, invalid_request = -32600, unknown_method = -32601,
                         invalid_params = -32602, server_error = -32603, unsupported_version = -32022;
    static constexpr std::array revisions{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
                                          "2024-11-05"};

    static json::value id_of(const document_node& id) {
        const auto number = id.is(node_kind::number) ? parse_number<std::int64_t>(id.text()) : std::nullopt;
        if (number)
            return *number;
        return id.is(node_kind::string) ? json::value(id.text()) : json::value();
    }

    /// A line, as far as it has arrived.
    struct incoming {
        std::string text;
        id_finder finder;
        bool is_too_large = false;

        void append(std::string_view piece, std::size_t limit) {
            finder.feed(piece);
            is_too_large = is_too_large || text.size() + piece.size() > limit;
            if (!is_too_large)
                text += piece;
        }
    };

    static json::array supported() { return to_json(strings(revisions.begin(), revisions.end())).as_array(); }

    void send(const json::value& id, const char* key, json::value content) {
        const auto line = json_line({{"jsonrpc", "2.0"}, {"id", id}, {key, std::move(content)}});
        const std::lock_guard lock(output_);
        if (!write_all(STDOUT_FILENO, line))
            has_lost_client_ = true;
    }

    void fail(const json::value& id, int code, std::string_view message, json::value data = {}) {
        json::object problem{{"code", code}, {"message", message}};
        if (!data.is_null())
            problem["data"] = std::move(data);
        send(id, "error", std::move(problem));
    }

    void succeed(const json::value& id, bool is_modern, json::object result, bool is_cacheable = false) {
        if (is_modern) {
            result["resultType"] = "complete";
            result["_meta"] = {{"io.modelcontextprotocol/serverInfo", identity_}};
        }
        if (is_modern && is_cacheable) {
            result["ttlMs"] = 3'600'000;
            result["cacheScope"] = "private";
        }
        send(id, "result", std::move(result));
    }

    void take(incoming line, request_pool& calls) {
        const auto& id = line.finder.id();
        if (line.is_too_large)
            return fail(id, invalid_request,
                        concat("the message is larger than the limit of ", tools_.host().request_max_bytes,
                               " bytes"));
        if (trim(line.text).empty())
            return;
        int code = parse_error;
        try {
            const auto message = std::make_shared<document>(parse_json(std::move(line.text), "the message"));
            code = invalid_request;
            const document_node root = message->object(), params = root["params"];
            if (!root["method"] && (root["result"] || root["error"]))
                return;
            const auto method = root.required("method").text();
            code = invalid_params;
            if (method == "notifications/cancelled")
                return cancel(id_of(params["requestId"]));
            if (!root["id"])
                return;
            const document_node revision = params["_meta"]["io.modelcontextprotocol/protocolVersion"];
            if (revision && !includes(revisions, revision.text()))
                return fail(id, unsupported_version, "unsupported protocol version",
                            {{"supported", supported()}, {"requested", revision.text()}});
            const bool is_modern = revision.text() == revisions.front() || method == "server/discover";
            if (method == "tools/call")
                return start_call(id, is_modern, message, calls);
            answer(id, is_modern, method, params);
        } catch (const error& problem) {
            fail(id, code, problem.what());
        }
    }

    void answer(const json::value& id, bool is_modern, std::string_view method, const document_node& params) {
        const json::object capabilities{{"tools", json::object()}};
        if (method == "initialize") {
            const auto asked = params["protocolVersion"].text();
            succeed(
                id, false,
                {{"protocolVersion", includes(std::span(revisions).subspan(1), asked) ? asked : revisions[1]},
                 {"capabilities", capabilities},
                 {"serverInfo", identity_}});
        } else if (method == "server/discover") {
            succeed(id, true, {{"supportedVersions", supported()}, {"capabilities", capabilities}}, true);
        } else if (method == "tools/list") {
            succeed(id, is_modern, {{"tools", listing()}}, true);
        } else if (method == "ping") {
            succeed(id, is_modern, {});
        } else {
            fail(id, unknown_method, "unknown method");
        }
    }

    static json::array listing() {
        json::array tools;
        for (const auto& each : catalogue) {
            auto schema = each.schema();
            schema["properties"].as_object()["root"] = {
                {"type", "string"},
                {"description", "The repository's folder in the workspace; by default the workspace itself"}};
            tools.push_back({{"name", each.name},
                             {"description", each.description},
                             {"inputSchema", schema},
                             {"annotations", {{"readOnlyHint", each.does < effect::runs}}}});
        }
        return tools;
    }

    void cancel(const json::value& id) {
        const std::lock_guard lock(running_guard_);
        if (const auto found = running_.find(json::serialize(id)); found != running_.end())
            found->second->request();
    }

    void start_call(const json::value& id, bool is_modern, const std::shared_ptr<document>& message,
                    request_pool& calls) {
        const auto name = message->object()["params"].required("name").string();
        const auto key = json::serialize(id);
        const auto stop = std::make_shared<process::cancellation>([this] { return has_lost_client_.load(); });
        const auto refuse = [&](int code, const refusal& why) {
            tools_.execute(
                [&](request& asked) {
                    asked = {key, name};
                    throw why;
                },
                *stop);
            fail(id, code, why.what());
        };
        if (find_tool(name) == nullptr)
            return refuse(invalid_params, refusal(fault::invalid_request, "unknown tool"));
        std::unique_lock lock(running_guard_);
        const bool has_started = calls.try_start([=, this] {
            auto result = call_tool(key, message->object()["params"], *stop);
            if (!stop->is_requested())
                succeed(id, is_modern, std::move(result));
            const std::lock_guard lock_again(running_guard_);
            running_.erase(key);
        });
        if (has_started)
            running_[key] = stop;
        lock.unlock();
        if (!has_started)
            refuse(server_error, refusal(fault::busy, "too many calls are under way; try again"));
    }

    /// The model writes the arguments, so they hold no policy: it may push only where the host has named.
    json::object call_tool(const std::string& key, const document_node& params,
                           const process::cancellation& stop) {
        auto answer = tools_.execute(
            [&](request& asked) {
                asked = {key, params["name"].string()};
                asked.root = read_or<std::string>(params["arguments"]["root"], ".");
                asked.policy.allows_publish = !tools_.host().push_addresses.empty();
                asked.input = params["arguments"];
            },
            stop);
        const auto* fields = answer.body.if_object();
        const bool is_denied =
            fields != nullptr && fields->contains("allowed") && !fields->at("allowed").as_bool();
        json::object result{
            {"content", json::array{json::object{{"type", "text"}, {"text", trim(json_line(answer.body))}}}},
            {"isError", answer.status != 200 || is_denied}};
        if (fields != nullptr)
            result["structuredContent"] = *fields;
        return result;
    }

    service& tools_;
    json::object identity_;
    std::mutex output_, running_guard_;
    std::map<std::string, std::shared_ptr<process::cancellation>> running_;
    std::atomic<bool> has_lost_client_ = false;
};

} // namespace cruft::executor
