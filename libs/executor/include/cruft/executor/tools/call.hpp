#pragma once

#include <cruft/executor/files/beneath.hpp>
#include <cruft/executor/git/history_mask.hpp>
#include <cruft/executor/guards/secret_filter.hpp>
#include <cruft/executor/guards/tool_protection.hpp>
#include <cruft/executor/policy.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/sandbox/protection/written_records.hpp>

namespace cruft::executor {

/// What a tool works with, and what it leaves for the audit line.
struct call {
    const host_settings& host;
    const sandbox::host& machine;
    const secret_filter& secrets;
    history_masks& history;
    const process::cancellation& stop;
    permissions allowed;
    open_folder root;
    std::vector<fs::path> obeyed_by_neighbours;

    strings touched{};
    std::optional<strings> argv{};
    std::optional<int> exit_code{};
    std::optional<std::string> failure{}; ///< Of a call that is answered all the same.

    mutable std::shared_ptr<tool_protection> learnt_protection{};

    tool_protection& protection() const {
        if (!learnt_protection)
            learnt_protection =
                std::make_shared<tool_protection>(root.path(), host.workspace, obeyed_by_neighbours);
        return *learnt_protection;
    }

    void require_writes() const {
        if (!allowed.allows_writes)
            throw refusal(fault::policy_denied, "the policy allows no writes");
    }

    /// Neither the name given nor the file that it leads to may be sensitive.
    place find(const std::string& given, bool follows_last = true) {
        if (given.empty() || given.ends_with('/'))
            throw refusal(fault::invalid_request, "the path must name a file");
        auto found = root.resolve(given, follows_last);
        add_once(touched, root.relative(found.path));
        if (secrets.is_sensitive(found.path) || is_sensitive_name(after_last(given, "/")))
            throw refusal(fault::policy_denied, '"', given, "\" is sensitive");
        return found;
    }

    place find_to_change(const std::string& given, bool follows_last = true) {
        require_writes();
        auto found = find(given, follows_last);

        const auto top = git::top_around(found.path.parent_path()).value_or(root.path());
        if (top != root.path() && is_within(top, root.path()) && status_of(root.path() / ".git"))
            throw refusal(fault::policy_denied, '"', given,
                          "\" lies in a submodule or a nested repository, where no diff would show the "
                          "change; make that the root");

        if (secrets.is_protected(found.path) ||
            secrets.is_protected(normal_path(root.respelt(given), root.path())) ||
            protection().forbids(found.path) || includes(sandbox::records_at(found.path), found.path))
            throw refusal(fault::policy_denied, '"', given,
                          "\" is protected, since it would run outside the sandbox");
        return found;
    }
};

/// A limit that a request may set.
inline std::uint32_t limit_of(std::optional<std::uint32_t> asked, std::uint32_t otherwise, std::uint32_t most,
                              std::string_view name) {
    if (asked == 0U)
        throw refusal(fault::invalid_request, '"', name, "\" must be above 0");
    return std::min(asked.value_or(otherwise), most);
}

} // namespace cruft::executor
