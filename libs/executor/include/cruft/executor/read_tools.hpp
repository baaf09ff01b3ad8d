#pragma once

#include <cruft/core/parallel.hpp>
#include <cruft/executor/call.hpp>
#include <cruft/executor/content.hpp>

#include <cstring>
#include <span>

// The tools that list, read and search. Each redacts a whole file first, so none shows more than another.
namespace cruft::executor {

/// Calls `visit` with each file that an agent may know of, until it says false.
inline void for_each_file(const call& work, const std::function<bool(const fs::path&)>& visit) {
    walk_tree(work.root.fd(), work.root.path(), {[&](const fs::path& path, entry_kind kind) {
                  const auto name = after_last(path.native(), "/");
                  if (kind == entry_kind::other || is_sensitive_name(name) || path == work.host.audit_folder)
                      return next_step::skip;
                  if (kind == entry_kind::file)
                      return visit(path) ? next_step::skip : next_step::stop;
                  work.stop.check();
                  return is_one_of(name, {"node_modules", ".crew", "dist", "coverage"}) ? next_step::skip
                                                                                        : next_step::enter;
              }});
}

struct list_files {
    std::optional<std::uint32_t> max_files{};

    static void fields(auto& self, auto field) { field("maxFiles", self.max_files); }

    json::value run(call& work) const {
        const auto most = limit_of(max_files, 500, 10'000, "maxFiles");
        strings paths;
        for_each_file(work, [&](const fs::path& path) {
            paths.push_back(work.root.relative(path));
            return paths.size() < most;
        });
        return to_json(paths);
    }
};

struct visible_file {
    std::unique_lock<std::mutex> turn;
    std::string text;
};

inline visible_file read_visible(call& work, const std::string& path) {
    const auto where = work.find(path);
    return {turn_to_read(where), work.secrets.redact(read_text_at(where, path).bytes)};
}

struct read_whole {
    std::string path{};
    std::optional<std::uint32_t> max_bytes{};

    static void fields(auto& self, auto field) {
        field("path", self.path);
        field("maxBytes", self.max_bytes);
    }

    json::value run(call& work) const {
        auto [turn, text] = read_visible(work, path);
        const bool is_cut =
            cut_and_mark(text, limit_of(max_bytes, UINT32_MAX, work.allowed.output_bytes, "maxBytes"));
        return {{"path", path}, {"content", text}, {"truncated", is_cut}};
    }
};

struct read_range {
    std::string path{};
    std::uint32_t first = 0, last = 0;

    static void fields(auto& self, auto field) {
        field("path", self.path);
        field("startLine", self.first);
        field("endLine", self.last);
    }

    json::value run(call& work) const {
        if (first == 0 || last < first)
            throw refusal(fault::invalid_request,
                          "lines count from 1, and \"endLine\" must not be below \"startLine\"");
        const auto [turn, text] = read_visible(work, path);
        const auto lines = split(text, '\n');
        if (first > lines.size())
            throw refusal(fault::invalid_request, '"', path, "\" has only ", counted(lines.size(), "line"));
        const auto end = std::min<std::size_t>(last, lines.size());
        auto part = join(std::span(lines).subspan(first - 1, end - first + 1), "\n");
        cut_and_mark(part, work.allowed.output_bytes);
        return {{"path", path},
                {"content", part},
                {"startLine", first},
                {"endLine", end},
                {"totalLines", lines.size()}};
    }
};

struct outline_file {
    std::string path{};

    static void fields(auto& self, auto field) { field("path", self.path); }

    /// By the first word of a line that is not indented, for the usual languages.
    static bool declares(std::string_view line) {
        return is_one_of(before_any(line, " \t*(<"),
                         {"export",  "function", "async", "class", "interface", "type",
                          "enum",    "const",    "let",   "var",   "namespace", "module",
                          "declare", "abstract", "def",   "func",  "fn",        "pub",
                          "struct",  "trait",    "impl",  "mod",   "public",    "module.exports"}) ||
               line.starts_with("exports.") || line.starts_with("module.exports.");
    }

    json::value run(call& work) const {
        const auto [turn, text] = read_visible(work, path);
        const auto lines = split(without_bom(text), '\n');
        strings outline;
        for (std::size_t index = 0, size = 0; index < lines.size() && size < work.allowed.output_bytes;
             ++index) {
            if (!declares(lines[index]))
                continue;
            cut_to(outline.emplace_back(concat(index + 1, ": ", trim(lines[index]))), 200);
            size += outline.back().size();
        }
        return {{"path", path}, {"outline", to_json(outline)}, {"totalLines", lines.size()}};
    }
};

struct search_files {
    std::string query{};

    static void fields(auto& self, auto field) { field("query", self.query); }

    std::size_t find_in(std::string_view text, std::size_t from = 0) const {
        const auto* found = static_cast<const char*>(
            ::memmem(text.data() + from, text.size() - from, query.data(), query.size()));
        return found == nullptr ? std::string_view::npos : static_cast<std::size_t>(found - text.data());
    }

    /// The redacted text is searched, or a query could guess a secret letter by letter.
    std::string matches_in(const call& work, int folder, const std::string& path) const try {
        const auto file = read_at(folder, std::string(after_last(path, "/")), path);
        if (!file || file->is_binary() || find_in(file->bytes) == std::string_view::npos)
            return {};
        const auto redacted = work.secrets.redact(file->bytes);
        const std::string_view text = redacted;
        std::string found;
        std::size_t number = 1, counted_to = 0;
        for (auto at = find_in(text);
             at != std::string_view::npos && found.size() <= work.allowed.output_bytes;) {
            const auto start = text.rfind('\n', at) + 1, end = std::min(text.find('\n', at), text.size());
            number += static_cast<std::size_t>(
                std::ranges::count(text.substr(counted_to, start - counted_to), '\n'));
            counted_to = start;
            // Of a minified line, the part with the match.
            constexpr std::size_t longest = 2000;
            const auto from = end - start > longest ? std::max(start, at - std::min(at, longest / 2)) : start;
            found += concat(
                path, ':', number, ':',
                without_suffix(text.substr(from, std::min(end - from, longest + query.size())), "\r"), '\n');
            at = find_in(text, end);
        }
        return found;
    } catch (const refusal&) {
        return {}; // Too large, or gone since it was listed.
    }

    json::value run(call& work) const {
        if (query.empty() || includes(query, '\n'))
            throw refusal(fault::invalid_request, "\"query\" must be text of one line");
        // Neighbours share their folder's descriptor.
        std::vector<strings> batches;
        const auto folder_of = [](const std::string& path) {
            return std::string_view(path).substr(0, path.rfind('/') + 1);
        };
        for_each_file(work, [&](const fs::path& file) {
            auto path = work.root.relative(file);
            const bool is_near = !batches.empty() && batches.back().size() < 64 &&
                                 folder_of(batches.back().back()) == folder_of(path);
            (is_near ? batches.back() : batches.emplace_back()).push_back(std::move(path));
            return true;
        });
        strings found(batches.size());
        std::atomic<std::size_t> size = 0;
        for_each_in_parallel(batches.size(), [&](std::size_t index) {
            if (size > work.allowed.output_bytes)
                return;
            const auto first = work.root.resolve(batches[index].front(), false);
            // A folder that has become a link since it was listed could lead to a sensitive one.
            if (first.missing.empty() && work.root.relative(first.path) == batches[index].front())
                for (const auto& path : batches[index])
                    if (found[index].size() <= work.allowed.output_bytes)
                        found[index] += matches_in(work, first.parent.get(), path);
            size += found[index].size();
        });
        auto matches = join(found, "");
        work.exit_code = matches.empty() ? 1 : 0;
        cut_and_mark(matches, work.allowed.output_bytes);
        return {{"matches", matches}, {"exitCode", *work.exit_code}};
    }
};

} // namespace cruft::executor
