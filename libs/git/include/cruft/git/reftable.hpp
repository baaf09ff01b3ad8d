#pragma once

#include <cruft/git/binary.hpp>

#include <optional>
#include <set>

// Reading the refs of one table, after git's reftable documentation. Read `refs_in_reftable` first.
namespace cruft::git {

struct table_ref {
    std::string name;
    std::string value; ///< As it is stored. Empty for a deletion.
    bool is_symbolic = false;

    bool operator==(const table_ref&) const = default;
};

namespace detail {

/// git also starts to read at a block's restart points, and wherever an index points. So each of those must
/// be a place that a reader from the start has come by, or the table could show git other refs.
class reftable_reader {
public:
    explicit reftable_reader(std::string_view table) : table_(table) {}

    std::optional<std::vector<table_ref>> read() && {
        const bool is_second_version = table_.starts_with("REFT\2");
        header_size_ = is_second_version ? 28 : 24;
        const auto footer_size = header_size_ + 44;
        if ((!is_second_version && !table_.starts_with("REFT\1")) ||
            table_.size() < header_size_ + footer_size)
            return std::nullopt;
        hash_size_ = is_second_version && table_.substr(24, 4) == "s256" ? 32 : 20;
        const auto footer = table_.substr(table_.size() - footer_size);
        if (!footer.starts_with(table_.substr(0, header_size_)))
            return std::nullopt;
        table_.remove_suffix(footer_size);
        jumps_.insert(big_endian(footer.substr(header_size_, 8)));
        for (std::size_t start = 0; is_one_of(type_at(start), {"r", "i"});) {
            const auto next = read_block(start);
            if (!next)
                return std::nullopt;
            start = *next;
        }
        return std::ranges::includes(blocks_, jumps_) ? std::optional(std::move(refs_)) : std::nullopt;
    }

private:
    /// The first block holds the file's header too.
    std::size_t lead_of(std::size_t start) const { return start == 0 ? header_size_ : 0; }

    std::string_view type_at(std::size_t start) const {
        return table_.substr(std::min(start + lead_of(start), table_.size()), 1);
    }

    /// Gives the start of the next one.
    std::optional<std::size_t> read_block(std::size_t start) {
        const auto first_record = lead_of(start) + 4;
        const auto length = big_endian(table_.substr(start + lead_of(start) + 1, 3));
        if (length < first_record + 2 || length > table_.size() - start)
            return std::nullopt;
        const auto block = table_.substr(start, length);
        const auto restarts_size = 3 * big_endian(block.substr(length - 2));
        if (restarts_size > length - 2 - first_record)
            return std::nullopt;
        const auto records_end = length - 2 - restarts_size;
        std::set<std::size_t> whole_names;
        name_.clear();
        for (auto rest = block.substr(first_record, records_end - first_record); !rest.empty();) {
            if (rest.front() == '\0')
                whole_names.insert(records_end - rest.size());
            if (!take_record(rest, type_at(start) == "i"))
                return std::nullopt;
        }
        for (auto at = records_end; at < length - 2; at += 3)
            if (!whole_names.contains(big_endian(block.substr(at, 3))))
                return std::nullopt;
        blocks_.insert(start);
        const auto padded_length = big_endian(table_.substr(5, 3));
        const auto end = start + length;
        // git would step by the padded length into the middle of a longer block.
        if (padded_length != 0 && length > padded_length && type_at(start) == "r")
            return std::nullopt;
        const bool is_padded = length < padded_length && end < table_.size() && table_[end] == '\0';
        return is_padded ? start + padded_length : end;
    }

    bool take_record(std::string_view& rest, bool is_index) {
        constexpr std::size_t longest_name = 4096;
        const auto kept = take_count(rest), suffix_and_type = take_count(rest);
        const auto suffix = suffix_and_type >> 3U, type = suffix_and_type & 7U;
        if (kept > name_.size() || suffix >= rest.size() || kept + suffix > longest_name || type > 3)
            return false;
        name_.resize(kept);
        name_ += rest.substr(0, suffix);
        rest.remove_prefix(suffix);
        const auto position = take_count(rest); // For a ref, that of its update in the log.
        if (is_index) {
            jumps_.insert(position);
            return true;
        }
        // A deletion, a hash, a tag's two hashes, or the name of another ref.
        const auto value_size = type == 3 ? take_count(rest) : type * hash_size_;
        if (value_size > rest.size() || (type == 3 && value_size == 0))
            return false;
        refs_.push_back({name_, std::string(rest.substr(0, value_size)), type == 3});
        rest.remove_prefix(value_size);
        return true;
    }

    std::string_view table_;
    std::size_t header_size_ = 0, hash_size_ = 0;
    std::string name_;
    std::set<std::size_t> blocks_{0}, jumps_;
    std::vector<table_ref> refs_;
};

} // namespace detail

/// Nothing if the table is damaged, or git could find others in it.
inline std::optional<std::vector<table_ref>> refs_in_reftable(std::string_view table) {
    return detail::reftable_reader(table).read();
}

} // namespace cruft::git
