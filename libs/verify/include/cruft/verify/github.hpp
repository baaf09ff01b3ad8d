#pragma once

#include <cruft/core/clock.hpp>
#include <cruft/core/json/read.hpp>
#include <cruft/core/text/base64.hpp>
#include <cruft/core/text/url.hpp>
#include <cruft/git/repository.hpp>
#include <cruft/http/client.hpp>
#include <cruft/runs/services.hpp>

// What GitHub's API says of a pull request. Its title and body are strangers' text, and are not kept.
namespace cruft::verify {

struct pull_request_name {
    std::string host;
    std::string repository; ///< OWNER/NAME
    std::uint32_t number;

    static pull_request_name parse(std::string_view url) {
        const auto parts = split_url(url);
        const auto steps = split(parts.path, '/');
        const auto is_name = [](std::string_view step) {
            return is_made_of(step, "-_.") && !is_one_of(step, {"", ".", ".."});
        };
        const auto number =
            steps.size() >= 5 && steps[3] == "pull" ? parse_number<std::uint32_t>(steps[4]) : std::nullopt;
        if (!number || !is_name(steps[1]) || !is_name(steps[2]))
            throw error(failure::usage, "a pull request's address is https://github.com/OWNER/REPO/pull/N");
        const std::string host(without_prefix(lowercase(parts.authority), "www."));
        if (host != "github.com" && !variable("GITHUB_API_URL"))
            throw error(failure::usage, "for a pull request on ", host, ", name its API in GITHUB_API_URL");
        return {host, concat(steps[1], '/', steps[2]), *number};
    }

    std::string url() const { return concat("https://", host, '/', repository, "/pull/", number); }
};

struct pull_request {
    std::string clone_url; ///< Of the base, which has the head too, even if the fork is deleted.
    std::string head, base, branch;
    strings changed_files{};
    std::map<std::string, std::string> renames{}; ///< From the old path.
    bool lists_all_files = true;
};

class github {
public:
    explicit github(const process::cancellation& stop) : stop_(stop) {
        if (token_ && !api_.starts_with("https://") && !split_url(api_).is_loopback())
            throw error(failure::usage,
                        "GITHUB_API_URL must be https, or the token would travel in the clear");
    }

    pull_request find(const pull_request_name& name) const try {
        const auto url = concat(api_, "/repos/", name.repository, "/pulls/", name.number);
        const auto answer = parse_json(get(url).body, "GitHub's answer");
        const document_node root = answer.object(), head = root.required("head"),
                            base = root.required("base");
        pull_request found{base.required("repo").required("clone_url").string(), commit_in(head),
                           commit_in(base), head["ref"].string()};
        constexpr int most_pages = 100;
        auto next = url + "/files?per_page=100";
        for (int page = 0; !next.empty() && page < most_pages; ++page) {
            const auto response = get(next);
            const auto files = parse_json(response.body, "GitHub's answer");
            for (const document_node file : files.root().elements()) {
                found.changed_files.push_back(file.required("filename").string());
                if (file["previous_filename"])
                    found.renames[file["previous_filename"].string()] = found.changed_files.back();
            }
            next = next_page(response.header("link"));
        }
        found.lists_all_files = next.empty() && parse_number<std::size_t>(root["changed_files"].text()) <=
                                                    found.changed_files.size();
        return found;
    } catch (const error& problem) {
        throw error(failure::unavailable, name.url(), ": ", problem.what());
    }

    /// The token goes only to the site that the API belongs to.
    git::settings credentials_for(const std::string& clone_url) const {
        const auto site = split_url(clone_url), api = split_url(api_);
        if (site.scheme != "https" && !(api.is_loopback() && (site.is_loopback() || site.authority.empty())))
            throw error(failure::unavailable, "GitHub names a repository that is not reached by https");
        if (!token_ || (site.authority != api.authority && concat("api.", site.authority) != api.authority))
            return {};
        return {{concat("http.", site.scheme, "://", site.authority, "/.extraHeader"),
                 "Authorization: Basic " + to_base64("x-access-token:" + *token_)},
                {"http.followRedirects", "false"}};
    }

private:
    static std::string commit_in(const document_node& side) {
        const auto hash = side.required("sha").text();
        if (hash.size() < 40 || hash.find_first_not_of("0123456789abcdef") != std::string_view::npos)
            side.reject("\"sha\" is no commit");
        return std::string(hash);
    }

    std::string next_page(const std::string& links) const {
        for (const auto link : split(links, ',')) {
            if (!contains(after(link, ">"), "rel=\"next\""))
                continue;
            const auto url = before(after(link, "<"), ">");
            if (split_url(url).authority != split_url(api_).authority ||
                split_url(url).scheme != split_url(api_).scheme)
                throw error(failure::unavailable, "the next page lies on another server");
            return std::string(url);
        }
        return {};
    }

    static std::optional<std::chrono::seconds> rate_limit_in(const http::response& answer) {
        if (answer.status != 403 && answer.status != 429)
            return std::nullopt;
        if (const auto asked = parse_number<std::uint32_t>(answer.header("retry-after")))
            return std::chrono::seconds(*asked);
        const auto reset = parse_number<std::uint32_t>(answer.header("x-ratelimit-reset"));
        if (answer.header("x-ratelimit-remaining") != "0" || !reset)
            return std::nullopt;
        return std::max(
            std::chrono::ceil<std::chrono::seconds>(std::chrono::seconds(*reset) - now().time_since_epoch()),
            std::chrono::seconds(1));
    }

    http::response get(const std::string& url) const {
        http::request wanted{
            url, std::nullopt, {"Accept: application/vnd.github+json", "X-GitHub-Api-Version: 2022-11-28"}};
        if (token_)
            wanted.headers.push_back("Authorization: Bearer " + *token_);
        const auto hint = token_ ? "" : "; set GITHUB_TOKEN";
        for (int attempt = 1;; ++attempt) {
            auto answer = http::fetch(wanted, {.on_tick = [&] { stop_.check(); }});
            const auto wait = rate_limit_in(answer);
            if (answer.ok())
                return answer;
            if (answer.status == 404)
                throw error(failure::unavailable, "there is no such pull request, or it is private", hint);
            if (!wait)
                throw error(failure::unavailable,
                            answer.status == 401 ? "GitHub refuses the token" : answer.failure);
            if (attempt == 3 || *wait > std::chrono::minutes(1))
                throw error(failure::unavailable, "GitHub's rate limit is reached until ",
                            format_instant(now() + *wait), hint);
            stop_.sleep(*wait);
        }
    }

    const process::cancellation& stop_;
    std::string api_ = runs::github_api();
    std::optional<std::string> token_ = runs::github_token();
};

} // namespace cruft::verify
