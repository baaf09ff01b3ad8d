#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/core/json/record.hpp>

// The evidence that a runtime did what Node did.
namespace cruft::runtime_choice {

struct proof {
    std::string target{}; ///< For people.
    std::string
        invocation{}; ///< A hash of the target, the working directory and the arguments, which may be secret.
    std::string project{}, runtime{}, stamps{};
    std::string proven_at{};

    static void fields(auto& self, auto field) {
        field("target", self.target);
        field("invocation_sha256", self.invocation);
        field("project_sha256", self.project);
        field("runtime_sha256", self.runtime);
        field("stamps_sha256", self.stamps);
        field("proven_at", self.proven_at);
    }
};

class index {
public:
    const fs::path path = variable("CRUFT_COMPATIBILITY_INDEX")
                              ? normal_path(*variable("CRUFT_COMPATIBILITY_INDEX"))
                              : state_folder() / "compatibility.json";

    /// Throws if it is damaged.
    std::vector<proof> read() const {
        const auto file = read_json_if_present(path);
        if (!file)
            return {};
        require_schema_version(file->object());
        return read_as<std::vector<proof>>(file->object().required("evidence"));
    }

    /// Puts `latest` in the place of what is known of the same run; one that has failed only takes that away.
    void record(const proof& latest, bool holds) const {
        make_folders(path.parent_path(), 0700);
        const auto lock = lock_exclusively(path.parent_path());
        auto proofs = read();
        std::erase_if(proofs, [&](const proof& old) {
            return old.invocation == latest.invocation && old.project == latest.project &&
                   old.runtime == latest.runtime;
        });
        if (holds)
            proofs.push_back(latest);
        proofs.erase(proofs.begin(), proofs.end() - std::min(std::ssize(proofs), most_proofs));
        auto document = json_document("cruft-run");
        document["evidence"] = to_json(proofs);
        write_file(path, indented_json(document), 0600);
    }

private:
    static constexpr std::ptrdiff_t most_proofs = 1000;
};

} // namespace cruft::runtime_choice
