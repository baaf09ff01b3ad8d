#pragma once

#include <cruft/executor/files/content.hpp>
#include <cruft/executor/files/unified_diff.hpp>
#include <cruft/executor/guards/restore.hpp>
#include <cruft/executor/tools/call.hpp>

#include <list>

namespace cruft::executor {

struct write_whole {
    std::string path{}, text{};

    static void fields(auto& self, auto field) {
        field("path", self.path);
        field("content", self.text);
    }

    json::value run(call& work) const {
        auto where = work.find_to_change(path);
        const auto old = read_at(where, path);
        if (old && contains(text, truncation_mark) && !contains(old->bytes, truncation_mark))
            throw refusal(fault::conflict, "nothing was written: this is the text of a truncated read, and "
                                           "the rest of the file would be lost");
        const auto whole = restore_secrets(work.secrets, text, old ? old->bytes : "");
        tool_protection::keep_approvals(where.path, old ? std::optional(old->bytes) : std::nullopt, whole);
        staged_file(std::move(where), whole, old ? &old->status : nullptr).commit();
        // Not the size on disk, which would tell a secret's length.
        return {{"kind", "write"},
                {"path", path},
                {"bytesWritten", text.size()},
                {"existedBefore", old.has_value()}};
    }
};

/// A link is removed itself. False if there was nothing.
inline bool remove_at(const place& where, std::string_view shown) {
    if (where.missing.empty() && ::unlinkat(where.parent.get(), where.name.c_str(), 0) == 0)
        return true;
    if (where.missing.empty() && errno != ENOENT)
        throw refusal(errno == EISDIR ? fault::invalid_request : fault::tool_failed, "cannot delete \"",
                      shown, "\": ", describe_errno(errno));
    return false;
}

struct delete_file {
    std::string path{};

    static void fields(auto& self, auto field) { field("path", self.path); }

    json::value run(call& work) const {
        const auto where = work.find_to_change(path, false);
        tool_protection::keep_refusals(where.path);
        return {{"kind", "delete"}, {"path", path}, {"existedBefore", remove_at(where, path)}};
    }
};

struct apply_patch {
    std::string patch{};

    static void fields(auto& self, auto field) { field("patch", self.patch); }

    /// Every file is staged before the first is changed.
    json::value run(call& work) const {
        constexpr std::size_t most_files = 200;
        const auto files = parse_patch(patch);
        if (files.size() > most_files)
            throw refusal(fault::invalid_request, "a patch may change at most ", most_files, " files");
        std::list<staged_file> staged;
        std::vector<place> doomed;
        std::vector<fs::path> seen;
        for (const auto& file : files) {
            const auto name = file.to ? *file.to : file.from.value();
            if (file.from && name != *file.from)
                throw refusal(fault::invalid_request, "a patch cannot rename \"", *file.from, "\" to \"",
                              name, '"');
            auto where = work.find_to_change(name, file.to.has_value());
            if (std::ranges::any_of(seen, [&](const fs::path& other) {
                    return is_within(other, where.path) || is_within(where.path, other);
                }))
                throw refusal(fault::invalid_request, "the patch names \"", name, "\" twice");
            seen.push_back(where.path);
            if (!file.from && read_at(where, name))
                throw refusal(fault::conflict, "nothing was changed: \"", name, "\" exists already");
            const auto old = file.from ? std::optional(read_text_at(where, name)) : std::nullopt;
            const auto text = apply_hunks(old ? work.secrets.redact(old->bytes) : "", file.hunks);
            if (!text || (!file.to && !without_bom(*text).empty()))
                throw refusal(fault::conflict, "nothing was changed: the patch does not fit \"", name, '"');
            if (file.to) {
                const auto whole = restore_secrets(work.secrets, *text, old ? old->bytes : "");
                tool_protection::keep_approvals(where.path, old ? std::optional(old->bytes) : std::nullopt,
                                                whole);
                staged.emplace_back(std::move(where), whole, old ? &old->status : nullptr,
                                    file.is_executable ? 0777 : 0666);
                continue;
            }
            tool_protection::keep_refusals(where.path);
            if (::faccessat(where.parent.get(), ".", W_OK, 0) != 0)
                throw refusal(fault::tool_failed, "nothing was changed: cannot delete \"", name,
                              "\": ", describe_errno(errno));
            doomed.push_back(std::move(where));
        }
        for (auto& file : staged)
            file.make_parents();
        for (auto& file : staged)
            file.commit();
        for (const auto& where : doomed)
            remove_at(where, where.name);
        return {{"kind", "patch"}, {"applied", true}, {"paths", to_json(work.touched)}};
    }
};

} // namespace cruft::executor
