#pragma once

#include <cruft/osv/advisory.hpp>

// Advisories from files, for tests and for machines without a network.
namespace cruft::osv {

namespace detail {

class fixture_reader {
public:
    explicit fixture_reader(const std::vector<packages::release>& releases)
        : releases_(releases), found_(releases.size()) {
        found_.checked.flip();
        for (std::size_t i = 0; i < releases.size(); ++i)
            positions_.emplace(releases[i].name, i);
    }

    void read(const fs::path& path) {
        const auto file = read_json(path);
        const document_node root = file.root();
        if (root.is(node_kind::array))
            for (const document_node each : root.elements())
                apply(read_record(each));
        else if (root["results"])
            apply_by_position(root["results"], path);
        else
            apply(read_record(file.object()));
    }

    findings take() { return std::move(found_); }

private:
    void apply(const record& entry) {
        for (const auto& [name, spans] : entry.affected)
            for (auto [at, end] = positions_.equal_range(name); at != end; ++at)
                if (const auto& version = releases_[at->second].version; covers(spans, version))
                    found_.matches[at->second].push_back({entry.about, fix_for(spans, version)});
    }

    void apply_by_position(const document_node& results, const fs::path& path) {
        std::size_t position = 0;
        for (const document_node result : results.elements()) {
            for (const document_node hit : result["vulns"].elements())
                if (position < releases_.size() && !hit["withdrawn"])
                    found_.matches[position].push_back({read_record(hit).about});
            ++position;
        }
        for (auto missing = position; missing < releases_.size(); ++missing) {
            found_.checked[missing] = false;
            found_.problem = concat(path, " has ", counted(position, "result"), " for ",
                                    counted(releases_.size(), "package"));
        }
    }

    const std::vector<packages::release>& releases_;
    std::multimap<std::string_view, std::size_t> positions_;
    findings found_;
};

} // namespace detail

/// `path` is a folder of records, or a file with one record, an array of them, or an answer to a querybatch.
inline findings look_up_in_fixture(const fs::path& path, const std::vector<packages::release>& releases) {
    detail::fixture_reader reader(releases);
    if (!is_folder(path))
        reader.read(path);
    for (const auto& entry : entries_of(path))
        if (entry.extension() == ".json")
            reader.read(entry);
    return reader.take();
}

} // namespace cruft::osv
