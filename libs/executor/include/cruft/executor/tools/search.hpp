#pragma once

#include <cruft/core/thread_pool.hpp>
#include <cruft/executor/tools/read.hpp>

#include <cstring>
#include <deque>

// The search for a literal. The other cores read files while the tree is still being walked.
namespace cruft::executor {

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

    /// Files that are neighbours in the listing and share a folder.
    struct batch {
        descriptor folder;
        strings paths{};
        std::string found{};

        bool takes(std::string_view path) const {
            const auto folder_of = [](std::string_view file) { return file.substr(0, file.rfind('/') + 1); };
            return paths.size() < 64 && folder_of(paths.front()) == folder_of(path);
        }
    };

    std::size_t search(const call& work, batch& files) const {
        const auto folder = std::move(files.folder);
        for (const auto& path : std::exchange(files.paths, {}))
            if (files.found.size() <= work.allowed.output_bytes)
                files.found += matches_in(work, folder.get(), path);
        return files.found.size();
    }

    json::value run(call& work) const {
        if (query.empty() || includes(query, '\n'))
            throw refusal(fault::invalid_request, "\"query\" must be text of one line");
        std::deque<batch> batches;
        std::atomic<std::size_t> size = 0;
        constexpr std::size_t most_waiting = 16;
        thread_pool searches(spare_cores(), most_waiting);
        // When the other cores are behind, this thread searches too.
        const auto search_last = [&] {
            const auto job = [&, files = &batches.back()] { size += search(work, *files); };
            if (!searches.try_start(job))
                job();
        };
        for_each_file(work, [&](const fs::path& file, int folder) {
            auto path = work.root.relative(file);
            if (batches.empty() || !batches.back().takes(path)) {
                if (!batches.empty())
                    search_last();
                batches.push_back({descriptor(::fcntl(folder, F_DUPFD_CLOEXEC, 0))});
                if (!batches.back().folder)
                    throw refusal(fault::tool_failed, "cannot search \"", path,
                                  "\": ", describe_errno(errno));
            }
            batches.back().paths.push_back(std::move(path));
            return size <= work.allowed.output_bytes;
        });
        if (!batches.empty())
            search_last();
        searches.finish();
        std::string matches;
        for (const auto& each : batches)
            matches += each.found;
        work.exit_code = matches.empty() ? 1 : 0;
        cut_and_mark(matches, work.allowed.output_bytes);
        return {{"matches", matches}, {"exitCode", *work.exit_code}};
    }
};

} // namespace cruft::executor
