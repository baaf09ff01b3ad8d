#pragma once

#include <cruft/packages/lockfile.hpp>
#include <cruft/packages/project.hpp>

#include <span>

namespace cruft::packages {

/// The overrides of a project that its manager obeys, by the name of the package that each replaces.
class override_table {
public:
    override_table(const packages::project& project, const lockfile_format& format) {
        for (const auto& each : project.top().overrides)
            if (includes(format.overrides, each.field))
                by_name_[std::string(selected_name(each.wanted.name))].push_back(each);
    }

    std::span<const dependency_override> of(std::string_view name) const {
        const auto found = by_name_.find(name);
        return found == by_name_.end() ? std::span<const dependency_override>() : found->second;
    }

    bool replaces(std::string_view name) const { return !of(name).empty(); }

    /// Whether an override certainly applies to one dependency. Its selector may mean others too.
    static bool surely_applies(const dependency_override& replaced, const package& dependent,
                               const edge& link) {
        const std::string_view selector = replaced.wanted.name;
        const auto name = selected_name(selector);
        const auto start = static_cast<std::size_t>(name.data() - selector.data());
        const auto limits = after(selector.substr(start + name.size()), "@");
        const auto parent = replaced.parent.empty()
                                ? without_prefix(trim(selector.substr(0, start), "/>"), "**/")
                                : replaced.parent;
        return (limits.empty() || limits == link.spec) &&
               (is_one_of(parent, {"", "**"}) || parent == dependent.name);
    }

private:
    /// The last name in a selector such as `a>b@1`, `a@npm:1/b` or `**/@scope/b@>=2`.
    static std::string_view selected_name(std::string_view selector) {
        for (auto at = selector.find('>'); at != std::string_view::npos; at = selector.find('>', at + 1)) {
            const bool starts_range = at == 0 || includes(std::string_view("@ |:"), selector[at - 1]);
            if (!starts_range)
                return selected_name(selector.substr(at + 1));
        }
        const auto steps = split(selector, '/');
        const bool has_scope = steps.size() > 1 && steps[steps.size() - 2].starts_with('@');
        const auto start = steps[steps.size() - (has_scope ? 2 : 1)].data() - selector.data();
        return split_name(selector.substr(static_cast<std::size_t>(start))).first;
    }

    std::map<std::string, std::vector<dependency_override>, std::less<>> by_name_;
};

} // namespace cruft::packages
