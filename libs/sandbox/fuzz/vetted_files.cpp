#include <cruft/git/quoted_path.hpp>
#include <cruft/sandbox/protection/drafts.hpp>
#include <cruft/sandbox/protection/git_folder.hpp>
#include <cruft/sandbox/protection/manifest_fields.hpp>
#include <cruft/secrets/redact.hpp>
#include <cruft/secrets/settings.hpp>

#include "support/fuzz.hpp"

/// What confined code writes and the supervisor reads. A `|` parts a file's earlier text from its next.
void check(std::string_view input) {
    using namespace cruft;
    using enum sandbox::content_check;
    const std::string old(before(input, "|")), next(after(input, "|"));
    for (const auto kind :
         {new_config, users_config, sequencer_options, todo_list, sandbox::content_check::index, packed_refs,
          sandbox::content_check::ref, reftable_list})
        sandbox::vetted(kind, next, old);
    git::unquote_path(next);
    if (const auto name = before_any(next, std::string_view("/\0", 2)); !name.empty())
        for (const auto& finished : sandbox::finished_files_of(concat("/project/", name)))
            expect(finished.parent_path() == "/project" && finished.filename().size() < name.size());
    const secrets::redactor redact{environment()};
    redact(next);
    secrets::without_url_logins(next);
    secrets::with_tokens_of(old, secrets::without_tokens(next));
    // Once it is restored, a manifest approves nothing new.
    if (const auto change = sandbox::compare_manifests(old, next); change.restored && !change.is_undone_whole)
        expect(sandbox::compare_manifests(old, *change.restored).approvals.empty());
}
