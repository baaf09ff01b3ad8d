#pragma once

#include <cruft/core/thread_pool.hpp>
#include <cruft/scan/scan.hpp>
#include <cruft/scan/scan_text.hpp>

#include <mutex>

namespace cruft::scan {
namespace detail {

template <class Value>
void move_into(std::vector<Value>& all, std::vector<Value>& more) {
    all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

/// Code runs with a NUL in a comment, and so must not be able to hide behind one.
inline bool is_binary(std::string_view path, std::string_view text) {
    return includes(text.substr(0, 8000), '\0') && !language_of(path, text) && !text.starts_with("#!") &&
           !is_one_of(after_last(path, "."), {"sh", "bash", "env", "yml", "yaml", "json"});
}

inline result scan_file(const fs::path& base, const std::string& path, const runs::scan_settings& options,
                        bool only_secrets, const process::cancellation* stop) try {
    const descriptor file(::open((base / path).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat status {};
    if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))
        return {.left_out = {{path, file ? omission::special : omission::unreadable}}};
    if (status.st_size > options.max_file_bytes)
        return {.left_out = {{path, omission::too_large,
                              only_secrets ? "" : sha256().add_file(file.get(), path).hex()}}};
    const auto bytes = read_all(file.get(), path, static_cast<std::size_t>(status.st_size));
    auto text = decoded(bytes);
    if (is_binary(path, text))
        return {.left_out = {{path, omission::binary}}};
    // One at a time, so that memory does not grow with the number of cores.
    static std::mutex large_files;
    const auto turn =
        text.size() > (std::size_t{2} << 20) ? std::unique_lock(large_files) : std::unique_lock<std::mutex>();
    const auto deadline = std::chrono::steady_clock::now() + max_parse_time;
    const auto scan = [&](std::string source) {
        if (includes(source, '\0'))
            std::ranges::replace(source, '\0', ' '); // tree-sitter would take it for the end.
        return scan_text(rule_set::built_in(), path, source, only_secrets, [&] {
            return std::chrono::steady_clock::now() > deadline || (stop != nullptr && stop->is_requested());
        });
    };
    result found{scan(std::move(text))};
    // A shell runs what follows a false BOM.
    auto raw = is_utf16(bytes) ? scan(bytes) : file_result();
    move_into(found.findings, raw.findings);
    move_into(found.secrets, raw.secrets);
    found.files = 1;
    found.bytes = bytes.size();
    if (!found.is_parsed || found.has_syntax_errors)
        found.left_out.push_back({path, found.is_parsed ? omission::syntax_errors : omission::unparsed});
    if (!found.findings.empty() || !found.suppressed.empty())
        found.hashes[path] = sha256().add(bytes).hex();
    return found;
} catch (const error& problem) {
    if (problem.kind() != failure::bad_input)
        throw;
    return {.left_out = {{path, omission::unreadable}}};
}

} // namespace detail

CRUFT_DECL result scan_files(const listing& listed, const runs::scan_settings& options, bool only_secrets,
                             const process::cancellation* stop) {
    result all{.left_out = listed.left_out};
    std::mutex guard;
    for_each_in_parallel(listed.files.size(), [&](std::size_t index) {
        if (stop != nullptr)
            stop->check();
        auto one = detail::scan_file(listed.base, listed.files[index], options, only_secrets, stop);
        const std::lock_guard lock(guard);
        detail::move_into(all.findings, one.findings);
        detail::move_into(all.suppressed, one.suppressed);
        detail::move_into(all.secrets, one.secrets);
        detail::move_into(all.left_out, one.left_out);
        all.hashes.merge(one.hashes);
        all.files += one.files;
        all.bytes += one.bytes;
    });
    if (stop != nullptr)
        stop->check();
    std::ranges::stable_sort(all.findings, {}, &finding::path);
    std::ranges::stable_sort(all.suppressed, {}, &finding::path);
    std::ranges::sort(all.left_out, {}, &skipped::path);
    return all;
}

} // namespace cruft::scan
