#pragma once

#include <cruft/http/client.hpp>
#include <cruft/osv/advisory.hpp>

#include <numeric>
#include <set>

// Asking an OSV server.
namespace cruft::osv {

inline constexpr std::string_view public_api = "https://api.osv.dev";

/// OSV allows itself 35 seconds for a batch.
inline constexpr std::chrono::seconds longest_batch(40);

namespace detail {

class api_lookup {
public:
    api_lookup(std::string_view server, const std::vector<packages::release>& releases,
               http::settings options)
        : server_(without_suffix(server, "/")), releases_(releases), options_(std::move(options)),
          found_(releases.size()) {}

    findings run() {
        std::vector<query> queries;
        for (std::size_t i = 0; i < releases_.size(); ++i)
            queries.push_back({i, ""});
        enqueue(queries);
        for (int round = 0; !batches_.empty(); ++round) {
            if (round == max_rounds) {
                found_.problem = "OSV's answer has too many pages";
                break;
            }
            send_batches();
        }
        fetch_details();
        return std::move(found_);
    }

private:
    struct query {
        std::size_t release;
        std::string page_token;
    };
    using batch = std::vector<query>;

    static constexpr std::size_t max_queries = 1000;
    static constexpr int max_rounds = 100;
    static constexpr int max_splits = 64;

    void enqueue(const batch& queries) {
        for (std::size_t i = 0; i < queries.size(); ++i) {
            if (i % max_queries == 0)
                batches_.emplace_back();
            batches_.back().push_back(queries[i]);
        }
    }

    http::request request_for(const batch& queries) const {
        json::array list;
        for (const auto& [index, token] : queries) {
            json::object entry{{"package", {{"name", releases_[index].name}, {"ecosystem", "npm"}}},
                               {"version", releases_[index].version}};
            if (!token.empty())
                entry["page_token"] = token;
            list.push_back(std::move(entry));
        }
        return {server_ + "/v1/querybatch",
                json_line(json::object{{"queries", std::move(list)}}),
                {"Content-Type: application/json"}};
    }

    void send_batches() {
        const auto sent = std::exchange(batches_, {});
        std::vector<http::request> requests;
        requests.reserve(sent.size());
        for (const auto& queries : sent)
            requests.push_back(request_for(queries));
        http::fetch_all(requests, options_, [&](std::size_t index, http::response answer) {
            const auto& queries = sent[index];
            if (answer.status == 400 && queries.size() > 1 && splits_++ < max_splits) {
                // One invalid query fails its whole batch, and must not hide the others.
                const auto middle = queries.begin() + static_cast<std::ptrdiff_t>(queries.size() / 2);
                enqueue({queries.begin(), middle});
                enqueue({middle, queries.end()});
            } else {
                read_answer(std::move(answer),
                            [&](const document_node& root) { take_results(queries, root); });
            }
        });
    }

    template <class Reader>
    void read_answer(http::response answer, Reader read) {
        try {
            if (answer.ok())
                read(parse_json(std::move(answer.body), "OSV's answer").object());
            else
                found_.problem = concat(split_url(server_).authority, ": ", answer.failure);
        } catch (const error& problem) {
            found_.problem = problem.what();
        }
    }

    void take_results(const batch& queries, const document_node& root) {
        std::vector<document_node> results;
        for (const document_node result : root.required("results").elements()) {
            const auto fields = result.members();
            if (!result.is(node_kind::object) ||
                (fields.begin() != fields.end() && !result["vulns"] && !result["next_page_token"]))
                result.reject("a result is neither empty nor a list of advisories");
            results.push_back(result);
        }
        if (results.size() != queries.size())
            root.reject(counted(results.size(), "result"), " for ", queries.size(), " queries");
        batch next_pages;
        for (std::size_t i = 0; i < results.size(); ++i) {
            for (const document_node hit : results[i]["vulns"].elements()) {
                if (!is_valid_id(hit.required("id").text()))
                    hit.reject("an advisory's id is not valid");
                hits_[hit["id"].string()].insert(queries[i].release);
            }
            if (const auto token = results[i]["next_page_token"].string(); !token.empty())
                next_pages.push_back({queries[i].release, token});
            else
                found_.checked[queries[i].release] = true;
        }
        enqueue(next_pages);
    }

    void fetch_details() {
        strings ids;
        std::vector<http::request> requests;
        for (const auto& hit : hits_) {
            ids.push_back(hit.first);
            requests.push_back({concat(server_, "/v1/vulns/", hit.first)});
        }
        http::fetch_all(requests, options_, [&](std::size_t index, http::response answer) {
            std::optional<record> details;
            bool withdrawn = false;
            read_answer(std::move(answer), [&](const document_node& root) {
                details = read_record(root);
                withdrawn = static_cast<bool>(root["withdrawn"]);
            });
            if (!withdrawn)
                for (const auto release : hits_[ids[index]])
                    add_match(release, ids[index], details);
        });
    }

    /// Without its details a hit is still a hit, but whether it is malware is not known.
    void add_match(std::size_t release, const std::string& id, std::optional<record>& details) {
        const auto& [name, version] = releases_[release];
        if (details) {
            found_.matches[release].push_back({details->about, fix_for(details->affected[name], version)});
            return;
        }
        const bool malicious = is_malware_id(id);
        found_.matches[release].push_back(
            {{id,
              {},
              "its details could not be fetched",
              malicious ? policy::severity::critical : policy::severity::unknown,
              malicious}});
        found_.checked[release] = false;
    }

    std::string server_;
    const std::vector<packages::release>& releases_;
    http::settings options_;
    findings found_;
    std::vector<batch> batches_;
    std::map<std::string, std::set<std::size_t>> hits_;
    int splits_ = 0;
};

} // namespace detail

/// Whatever goes wrong is in the findings, with the releases that it left unchecked.
inline findings look_up_online(std::string_view server, const std::vector<packages::release>& releases,
                               const http::settings& options) {
    return detail::api_lookup(server, releases, options).run();
}

} // namespace cruft::osv
