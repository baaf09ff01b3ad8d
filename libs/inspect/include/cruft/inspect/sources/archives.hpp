#pragma once

#include <cruft/core/environment.hpp>
#include <cruft/core/files/atomic_file.hpp>
#include <cruft/core/text/sha256.hpp>
#include <cruft/inspect/archive/unpack.hpp>
#include <cruft/process/cancellation.hpp>
#include <cruft/registry/client.hpp>

// Downloaded archives, kept by their hashes. A file gets its name only once its content has that hash.
namespace cruft::inspect {

struct archive_source {
    std::string name{}; ///< Of the package, whose registry's login is used.
    std::string address{};
    std::string integrity{};
};

/// The strongest of some hashes, as a file's name. Empty if there is none.
inline std::string key_of(std::string_view integrity) {
    const auto hash = packages::strongest_hash(integrity);
    return hash.empty() ? "" : sha256().add(hash).hex();
}

/// By the algorithm of the strongest hash in `like`.
inline std::string hash_of_file(const fs::path& path, std::string_view like = "sha512-") {
    const std::string algorithm(before(packages::strongest_hash(like), "-"));
    const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(), &EVP_MD_CTX_free);
    const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file || EVP_DigestInit_ex(state.get(), EVP_get_digestbyname(algorithm.c_str()), nullptr) != 1)
        throw_errno(failure::bad_input, "cannot hash ", path);
    std::string buffer(std::size_t{1} << 16, '\0');
    for (ssize_t size = 0; (size = ::read(file.get(), buffer.data(), buffer.size())) > 0;)
        EVP_DigestUpdate(state.get(), buffer.data(), static_cast<std::size_t>(size));
    unsigned size = 0;
    EVP_DigestFinal_ex(state.get(), reinterpret_cast<unsigned char*>(buffer.data()), &size);
    return concat(algorithm, '-', to_base64(buffer.substr(0, size)));
}

inline fs::path inspection_cache(const char* part) {
    return cache_folder() / "inspect" / part;
}

/// Removes what no inspection has used for a month, and beyond 2 GiB what was used least lately.
inline void prune_cache(const fs::path& folder) {
    const auto limit =
        std::chrono::system_clock::to_time_t(std::chrono::system_clock::now() - std::chrono::days(30));
    std::multimap<std::time_t, std::pair<fs::path, off_t>, std::greater<>> files;
    for (const auto& file : visible_entries_of(folder))
        if (const auto status = link_status_of(file))
            files.emplace(status->st_mtime, std::pair(file, status->st_size));
    off_t room = off_t{2} << 30;
    for (const auto& [time, file] : files)
        if ((room -= file.second) < 0 || time < limit)
            ::unlink(file.first.c_str());
}

inline void mark_as_used(const fs::path& file) {
    ::utimensat(AT_FDCWD, file.c_str(), nullptr, 0);
}

class archive_cache {
public:
    archive_cache(const registry::client& source, const process::cancellation& stop)
        : source_(source), stop_(stop) {}

    void fetch(const std::vector<archive_source>& wanted) {
        std::map<std::string, const archive_source*> missing;
        for (const auto& each : wanted) {
            const auto key = key_of(each.integrity);
            if (is_file(folder_ / key) && verified_.insert(key).second && !has_hash(folder_ / key, each))
                remove_file(folder_ / key);
            if (is_file(folder_ / key))
                mark_as_used(folder_ / key);
            else if (!key.empty() && !problems_.contains(key) && source_.can_ask_about(each.name))
                missing[key] = &each;
        }
        if (!missing.empty())
            download({missing.begin(), missing.end()});
    }

    /// Throws the reason if it could not be fetched.
    fs::path file_of(const archive_source& wanted) const {
        const auto key = key_of(wanted.integrity);
        if (key.empty())
            throw error(failure::unavailable, "no hash is known for its archive");
        if (is_file(folder_ / key))
            return folder_ / key;
        throw error(failure::unavailable, "its archive could not be fetched: ",
                    problems_.contains(key) ? problems_.at(key)
                                            : std::string(registry::client::offline_problem));
    }

private:
    struct download_state {
        descriptor file;
        std::uint64_t bytes = 0;
    };

    static bool has_hash(const fs::path& file, const archive_source& wanted) {
        return hash_of_file(file, wanted.integrity) == packages::strongest_hash(wanted.integrity);
    }

    void download(const std::vector<std::pair<std::string, const archive_source*>>& missing) {
        make_folders(folder_, 0700);
        prune_cache(folder_);
        const temporary_folder drafts("cruft-download", folder_);
        std::vector<download_state> states(missing.size());
        std::vector<http::request> requests;
        for (const auto& [key, wanted] : missing) {
            auto& state = states[requests.size()];
            requests.push_back(source_.request_for(wanted->address, wanted->name));
            requests.back().sink = [&state, path = drafts.path() / key](std::string_view piece,
                                                                        std::uint64_t) {
                if (!state.file)
                    state.file = descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
                if ((state.bytes += piece.size()) > max_archive_bytes)
                    throw error(failure::bad_input, "an archive is larger than ", max_archive_bytes >> 30U,
                                " GiB");
                if (!write_all(state.file.get(), piece))
                    throw_errno(failure::cannot_write, "cannot write ", path);
            };
        }
        auto connection = source_.connection();
        connection.on_tick = [&] { stop_.check(); };
        http::fetch_all(requests, connection, [&](std::size_t index, const http::response& answer) {
            const auto& [key, wanted] = missing[index];
            const auto draft = drafts.path() / key;
            states[index].file = descriptor();
            if (!answer.ok())
                problems_[key] = answer.failure;
            else if (!is_file(draft) || !has_hash(draft, *wanted))
                problems_[key] = "it does not have the hash that it should";
            else
                fs::rename(draft, folder_ / key);
        });
    }

    const registry::client& source_;
    const process::cancellation& stop_;
    fs::path folder_ = inspection_cache("archives");
    std::map<std::string, std::string> problems_;
    std::set<std::string> verified_;
};

} // namespace cruft::inspect
