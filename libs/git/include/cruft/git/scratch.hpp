#pragma once

#include <cruft/core/files/atomic_file.hpp>
#include <cruft/git/repository.hpp>

namespace cruft::git {

/// A repository of cruft's own in a temporary folder. Nothing but objects comes from elsewhere, so no hook,
/// filter or setting does.
class scratch {
public:
    /// It can see the objects of `lender`.
    explicit scratch(const process::cancellation* stop, const repository* lender = nullptr)
        : scratch(stop, lender != nullptr ? lender->objects() : "",
                  (lender != nullptr ? lender->ask({"rev-parse", "--show-object-format"}) : std::nullopt)
                      .value_or("sha1")) {
        if (const auto shallow = lender != nullptr
                                     ? read_if_present(lender->objects().parent_path() / "shallow")
                                     : std::nullopt)
            write_file(own("shallow"), *shallow);
    }

    /// It can see the objects in that folder, if one is named. `format` is that of their hashes.
    scratch(const process::cancellation* stop, const fs::path& objects, const std::string& format)
        : git_(folder_.path() / "tree", stop) {
        make_folders(git_.top());
        git_.run({{"init", "--quiet", "--template=", "--object-format=" + format}});
        make_folders(own("info"));
        write_file(own("info/attributes"), "* -filter -ident -working-tree-encoding\n");
        if (!objects.empty())
            write_file(own("objects/info/alternates"), concat(objects, '\n'));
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
    fs::path own(const char* name) const { return git_.top() / ".git" / name; }

    temporary_folder folder_{"cruft-checkout"};
    repository git_;
};

} // namespace cruft::git
