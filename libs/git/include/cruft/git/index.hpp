#pragma once

#include <cruft/git/binary.hpp>

#include <optional>

// Reading git's index, after gitformat-index(5).
namespace cruft::git {

struct index_entry {
    enum class type { file, link, submodule };

    std::string path;
    type kind;
};

/// The entries of an index whose hashes have `hash_bytes`. Nothing if it cannot be read to their end.
inline std::optional<std::vector<index_entry>> entries_in(std::string_view index, std::size_t hash_bytes) {
    if (index.size() < 12 || !index.starts_with("DIRC"))
        return std::nullopt;
    const bool is_compressed = detail::big_endian(index.substr(4, 4)) == 4;
    auto rest = index.substr(12);
    std::vector<index_entry> entries;
    std::string name;
    for (auto left = detail::big_endian(index.substr(8, 4)); left > 0; --left) {
        const auto flags_at = 40 + hash_bytes;
        if (rest.size() < flags_at + 4)
            return std::nullopt;
        const auto mode = detail::big_endian(rest.substr(24, 4)),
                   flags = detail::big_endian(rest.substr(flags_at, 2));
        const auto name_at = flags_at + ((flags & 0x4000U) != 0 ? 4 : 2);
        rest.remove_prefix(name_at);
        const auto dropped = is_compressed ? detail::take_count(rest) : name.size();
        const auto length = rest.find('\0');
        if (dropped > name.size() || length == std::string_view::npos)
            return std::nullopt;
        name.replace(name.size() - dropped, dropped, rest.substr(0, length));
        const auto padded = is_compressed ? length + 1 : ((name_at + length + 8) & ~std::size_t{7}) - name_at;
        if (std::min<std::size_t>(name.size(), 0xFFF) != (flags & 0xFFFU) || padded > rest.size())
            return std::nullopt;
        rest.remove_prefix(padded);
        auto& entry = entries.emplace_back(index_entry{name, index_entry::type::file});
        if ((mode & 0170000U) == 0160000U)
            entry.kind = index_entry::type::submodule;
        else if ((mode & 0170000U) == 0120000U)
            entry.kind = index_entry::type::link;
    }
    return entries;
}

/// Whether a path lies in the working tree and outside git's folder. git asks that of a path that it adds,
/// and not of one that it finds in the index.
inline bool is_in_working_tree(std::string_view path) {
    return std::ranges::none_of(split(without_suffix(path, "/"), '/'), [](std::string_view step) {
        return is_one_of(step, {"", ".", ".."}) || (step.size() == 4 && lowercase(step) == ".git");
    });
}

} // namespace cruft::git
