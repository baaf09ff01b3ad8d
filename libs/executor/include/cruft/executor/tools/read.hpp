#pragma once

#include <cruft/executor/files/content.hpp>
#include <cruft/executor/tools/call.hpp>

#include <span>

// The tools that list and read. Each redacts a whole file first, so none shows more than another.
namespace cruft::executor {

/// Calls `visit` with each file that an agent may know of and its open folder, until it says false.
inline void for_each_file(const call& work, const std::function<bool(const fs::path&, int)>& visit) {
    walk_tree(work.root.fd(), work.root.path(), {[&](const fs::path& path, entry_kind kind, int folder) {
                  const auto name = after_last(path.native(), "/");
                  if (!is_file_or_folder(kind) || is_sensitive_name(path.native()) ||
                      work.secrets.is_sensitive_by_use(path) ||
                      path.native() == work.host.audit_folder.native())
                      return next_step::skip;
                  if (kind == entry_kind::file)
                      return visit(path, folder) ? next_step::skip : next_step::stop;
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
        for_each_file(work, [&](const fs::path& path, int) {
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

} // namespace cruft::executor
