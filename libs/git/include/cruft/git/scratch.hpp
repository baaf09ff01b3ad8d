#pragma once

#include <cruft/core/atomic_file.hpp>
#include <cruft/git/repository.hpp>

namespace cruft::git {

/// A repository of cruft's own in a temporary folder. Nothing but objects comes from elsewhere, so no hook,
/// filter or setting does.
class scratch {
public:
    /// It can see the objects of `lender`.
    explicit scratch(const process::cancellation* stop, const repository* lender = nullptr)
        : folder_(sweep_and_name()), lock_(lock_exclusively(folder_.path())),
          git_(folder_.path() / "tree", stop) {
        make_folders(git_.top());
        const auto format =
            lender != nullptr ? lender->ask({"rev-parse", "--show-object-format"}) : std::nullopt;
        git_.run({{"init", "--quiet", "--template=", "--object-format=" + format.value_or("sha1")}});
        make_folders(own("info"));
        write_file(own("info/attributes"), "* -filter -ident -working-tree-encoding\n");
        if (lender == nullptr)
            return;
        const auto objects = lender->objects();
        write_file(own("objects/info/alternates"), concat(objects, '\n'));
        if (const auto shallow = read_if_present(objects.parent_path() / "shallow"))
            write_file(own("shallow"), *shallow);
    }

    const repository& git() const { return git_; }

    void check_out(const std::string& commit) const {
        git_.run({{"checkout", "--quiet", "--force", "--detach", commit, "--"}});
        remove_links_out();
    }

    /// So that nothing that reads the tree is led out of it.
    void remove_links_out() const {
        std::vector<fs::path> leading_out;
        for (const auto& entry : git_.list({{"ls-files", "-z", "--stage"}}))
            if (const auto link = git_.top() / std::string(after(entry, "\t"));
                entry.starts_with("120000 ") && !is_within(real_path(link).value_or(link), git_.top()))
                leading_out.push_back(link);
        std::ranges::for_each(leading_out, remove_file);
    }

    /// Keeps the one commit that is checked out, and lets go of the lender, which a sandbox cannot read.
    void stand_alone(const std::string& commit) const {
        if (!status_of(own("objects/info/alternates")))
            return;
        remove_tree(own("logs"));
        write_file(own("shallow"), commit + '\n');
        git_.run({{"repack", "-a", "-q", "-n", "--window=0"}});
        remove_file(own("objects/info/alternates"));
    }

private:
    static constexpr std::string_view prefix = "cruft-checkout";

    fs::path own(const char* name) const { return git_.top() / ".git" / name; }

    /// Removes those that a killed process left: they have a tree, and nobody holds their lock.
    static std::string_view sweep_and_name() {
        for (const auto& entry : entries_of(fs::temp_directory_path())) {
            if (!entry.filename().native().starts_with(concat(prefix, '-')) || !is_folder(entry / "tree"))
                continue;
            const descriptor folder(::open(entry.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
            struct stat status {};
            if (::fstat(folder.get(), &status) == 0 && status.st_uid == ::geteuid() &&
                ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0)
                remove_tree(entry);
        }
        return prefix;
    }

    temporary_folder folder_;
    descriptor lock_;
    repository git_;
};

} // namespace cruft::git
