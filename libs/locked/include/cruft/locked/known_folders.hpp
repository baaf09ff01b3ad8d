#pragma once

#include <cruft/core/cli/terminal.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/files/journal.hpp>
#include <cruft/locked/project_identity.hpp>

namespace cruft::locked {

/// The places outside a project that its user has once chosen.
class known_folders {
public:
    explicit known_folders(const fs::path& root) : root_(root) {}

    bool has(const fs::path& folder) const {
        return contains(read_if_present(file()).value_or(""), line_of(folder));
    }

    std::vector<fs::path> all() const {
        const auto text = read_if_present(file()).value_or("");
        std::vector<fs::path> folders;
        for (const auto line : split(text, '\n'))
            if (!line.empty())
                folders.emplace_back(std::string(line));
        return folders;
    }

    void add(const fs::path& folder) const {
        if (has(folder))
            return;
        make_folders(file().parent_path(), 0700);
        journal(file()).append(line_of(folder));
    }

private:
    fs::path file() const { return state_folder() / "folders" / key_of(root_); }
    static std::string line_of(const fs::path& folder) {
        return concat('\n', printable(folder.native()), '\n');
    }

    fs::path root_;
};

} // namespace cruft::locked
