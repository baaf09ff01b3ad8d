#pragma once

#include <tree_sitter/api.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace cruft::scan {

/// All that tree-sitter allocates on this thread while it lives. A tree is a great many small nodes that die
/// together, so this spares freeing each, and tells how large the tree has grown.
class arena {
public:
    arena() {
        static std::once_flag installed;
        std::call_once(installed,
                       [] { ts_set_allocator(&allocate, &allocate_zeroed, &reallocate, &release); });
        current = this;
    }
    arena(const arena&) = delete;
    arena& operator=(const arena&) = delete;
    ~arena() {
        current = nullptr;
        for (auto& each : blocks_)
            if (each.words == block_words && spare.size() < most_spare)
                spare.push_back(std::move(each));
    }

    std::size_t bytes() const { return words_ * sizeof(word); }

private:
    /// Each allocation follows a word that holds its length in words.
    using word = std::uint64_t;
    static constexpr std::size_t block_words = std::size_t{1} << 16, most_spare = 32;

    struct block {
        std::unique_ptr<word[]> memory; // NOLINT(modernize-avoid-c-arrays): a vector would clear it
        std::size_t words;
    };

    void add_block(std::size_t least) {
        if (const auto words = std::max(least, block_words); words > block_words || spare.empty()) {
            blocks_.push_back({std::unique_ptr<word[]>(new word[words]), words});
        } else {
            blocks_.push_back(std::move(spare.back()));
            spare.pop_back();
        }
        next_ = blocks_.back().memory.get();
        end_ = next_ + blocks_.back().words;
        words_ += blocks_.back().words;
    }

    static void* allocate(std::size_t bytes) {
        auto& self = *current;
        const auto words = (bytes + sizeof(word) - 1) / sizeof(word);
        if (static_cast<std::size_t>(self.end_ - self.next_) <= words)
            self.add_block(words + 1);
        *self.next_ = words;
        return std::exchange(self.next_, self.next_ + words + 1) + 1;
    }

    static void* allocate_zeroed(std::size_t count, std::size_t bytes) {
        return std::memset(allocate(count * bytes), 0, count * bytes);
    }

    static void* reallocate(void* old, std::size_t bytes) {
        const auto had = old == nullptr ? 0 : static_cast<word*>(old)[-1] * sizeof(word);
        if (old == nullptr || bytes <= had)
            return old == nullptr ? allocate(bytes) : old;
        return std::memcpy(allocate(bytes), old, had);
    }

    /// Only the latest can be taken back, which is enough for cursors.
    static void release(void* memory) {
        if (auto* const start = static_cast<word*>(memory);
            start != nullptr && start + start[-1] == current->next_)
            current->next_ = start - 1;
    }

    static inline thread_local arena* current = nullptr;
    static inline thread_local std::vector<block> spare;
    std::vector<block> blocks_;
    word *next_ = nullptr, *end_ = nullptr;
    std::size_t words_ = 0;
};

} // namespace cruft::scan
