#pragma once

#include <cruft/core/files/files.hpp>
#include <cruft/executor/fault.hpp>

#include <condition_variable>
#include <list>
#include <mutex>

namespace cruft::executor {

enum class effect { reads, scans_tree, runs, changes, commits };

/// The bound on concurrent work, and whose turn it is in a repository.
class admission {
    struct entry {
        effect does;
        fs::path root;

        bool is_change() const { return does == effect::changes || does == effect::commits; }
        bool overlaps(const entry& other) const {
            return is_within(root, other.root) || is_within(other.root, root);
        }
    };
    using position = std::list<entry>::iterator;

public:
    explicit admission(std::uint32_t most) : most_(most) {}

    class ticket {
    public:
        ticket(admission& gate, effect does, const fs::path& root)
            : gate_(gate), own_(gate.admit({does, root})) {}
        ticket(const ticket&) = delete;
        ticket& operator=(const ticket&) = delete;
        ~ticket() {
            const std::lock_guard lock(gate_.mutex_);
            gate_.calls_.erase(own_);
            gate_.freed_.notify_all();
        }

    private:
        admission& gate_;
        position own_;
    };

private:
    /// Changes wait for earlier ones, and a command for an earlier commit. Nothing waits for a command.
    position admit(const entry& wanted) {
        std::unique_lock lock(mutex_);
        // Changes have slots of their own, so that slow work cannot keep an edit out.
        constexpr std::ptrdiff_t changes_per_slot = 8;
        if (std::ranges::count(calls_, wanted.is_change(), &entry::is_change) >=
            most_ * (wanted.is_change() ? changes_per_slot : 1))
            throw refusal(fault::busy, "too many calls are under way; try again");
        // The command could rearrange git's folder under the server's own git.
        if (wanted.does == effect::commits && std::ranges::any_of(calls_, [&](const entry& other) {
                return other.does == effect::runs && other.overlaps(wanted);
            }))
            throw refusal(fault::conflict, "a command is still running in this repository");
        const auto own = calls_.insert(calls_.end(), wanted);
        const auto goes_first = [&](const entry& other) {
            return other.overlaps(wanted) &&
                   (wanted.is_change() ? other.is_change()
                                       : wanted.does == effect::runs && other.does == effect::commits);
        };
        freed_.wait(lock, [&] { return std::none_of(calls_.begin(), own, goes_first); });
        return own;
    }

    std::ptrdiff_t most_;
    std::mutex mutex_;
    std::condition_variable freed_;
    std::list<entry> calls_; ///< In the order of their arrival.
};

} // namespace cruft::executor
