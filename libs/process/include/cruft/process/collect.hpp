#pragma once

#include <cruft/core/separate_compilation.hpp>
#include <cruft/process/cancellation.hpp>
#include <cruft/process/launch.hpp>
#include <cruft/process/outcome.hpp>

#include <chrono>
#include <functional>

// The one way to run a program for its output, within limits of time and size. Read `collect` first. To stand
// in for a program that keeps its own streams, see supervise.hpp.
namespace cruft::process {

struct collect_options {
    std::optional<std::chrono::milliseconds> timeout{};
    std::size_t head_bytes = max_input_bytes; ///< What is kept of the start of each stream,
    std::size_t tail_bytes = 0;               ///< and of its end.
    const cancellation* stop = nullptr;
    std::function<void(int stream, std::string_view piece)> on_output{}; ///< Sees all of it.
    /// The program may ask the user for a password, and shares this process's signals. For one thread only.
    bool keeps_terminal = false;
};

/// Thrown when a signal, most often the user's Ctrl-C, came while a program kept the terminal. The tool
/// unwinds, which cleans up, and then dies the same way.
struct interrupted {
    outcome ended;
};

struct stream_text {
    std::string head;
    std::string tail;
    std::uint64_t total = 0;

    bool is_cut() const { return total > head.size() + tail.size(); }

    void add(std::string_view piece, const collect_options& kept) {
        total += piece.size();
        const auto fitting = std::min(piece.size(), kept.head_bytes - head.size());
        head.append(piece.substr(0, fitting));
        if (kept.tail_bytes > 0)
            tail.append(piece.substr(fitting));
        tail.erase(0, tail.size() - std::min(tail.size(), kept.tail_bytes));
    }
};

struct collected {
    outcome ended;
    stream_text output;
    stream_text errors;
};

/// Unless it keeps the terminal, the program runs in a session of its own, none of whose process group
/// outlives the call. Throws `cancelled` or `interrupted`.
CRUFT_DECL collected collect(const launch& target, const collect_options& options = {},
                             std::string_view input = {});

} // namespace cruft::process

#ifndef CRUFT_SEPARATE_COMPILATION
#include <cruft/process/impl/collect.hpp>
#endif
