#pragma once

#include <cruft/core/json/write.hpp>

// How a call fails, on the wire.
namespace cruft::executor {

enum class fault {
    invalid_request,
    auth_failed,
    policy_denied,
    not_found,
    too_slow,
    conflict,
    too_large,
    tool_failed,
    internal_error,
    not_implemented,
    busy
};

struct fault_facts {
    unsigned status;
    std::string_view code;
};

constexpr fault_facts facts_of(fault kind) {
    constexpr auto all = std::to_array<fault_facts>({{400, "invalid_request"},
                                                     {401, "auth_failed"},
                                                     {403, "policy_denied"},
                                                     {404, "not_found"},
                                                     {408, "invalid_request"},
                                                     {409, "tool_failed"},
                                                     {413, "invalid_request"},
                                                     {500, "tool_failed"},
                                                     {500, "internal_error"},
                                                     {501, "not_implemented"},
                                                     {503, "busy"}});
    return all.at(static_cast<std::size_t>(kind));
}

class refusal : public std::runtime_error {
public:
    template <class... Parts>
    explicit refusal(fault why, const Parts&... message)
        : std::runtime_error(concat(message...)), kind(why) {}

    /// The libraries' errors.
    static refusal of(const error& problem) {
        if (problem.kind() == failure::bad_input || problem.kind() == failure::usage)
            return refusal(fault::invalid_request, problem.what());
        return refusal(problem.kind() == failure::internal ? fault::internal_error : fault::tool_failed,
                       problem.what());
    }

    fault kind;
};

struct reply {
    unsigned status = 200;
    json::value body{};

    static reply of(const refusal& problem) {
        return {
            facts_of(problem.kind).status,
            {{"ok", false}, {"error", {{"code", facts_of(problem.kind).code}, {"message", problem.what()}}}}};
    }
};

} // namespace cruft::executor
