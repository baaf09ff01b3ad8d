#pragma once

#include <cruft/core/error.hpp>
#include <cruft/http/network.hpp>

#include <chrono>
#include <exception>
#include <functional>
#include <list>
#include <map>
#include <memory>

namespace cruft::http {

using clock = std::chrono::steady_clock;

struct request {
    std::string url;
    std::optional<std::string> body{}; ///< Makes it a POST.
    strings headers{};

    /// Takes the body of a 200 piece by piece, with the length announced or 0. Such a request is not tried
    /// again once a piece has arrived.
    std::function<void(std::string_view piece, std::uint64_t total)> sink{};
    std::optional<client_certificate> identity{};
};

struct response {
    long status = 0;
    std::string body;
    std::string failure;                          ///< Empty exactly if all of a 200 arrived.
    std::map<std::string, std::string> headers{}; ///< By their names in lower case.

    std::string header(const std::string& name) const {
        const auto found = headers.find(name);
        return found == headers.end() ? "" : found->second;
    }

    bool ok() const { return failure.empty(); }
};

struct settings {
    std::chrono::milliseconds connect_timeout{3000};
    std::chrono::milliseconds silence_timeout{10'000};
    std::optional<clock::time_point> deadline{};
    int attempts = 3;
    std::size_t parallel = 16;
    std::size_t max_body_bytes = std::size_t{256} << 20;
    network_settings network{};
    bool follows_redirects = true;
    std::function<void()> on_tick{}; ///< Called often while waiting. What it throws ends the requests.
};

namespace detail {

/// One attempt at a request.
class transfer {
public:
    transfer(std::size_t position, int number, const request& wanted, const settings& options,
             const std::string& authorities)
        : index(position), attempt(number), wanted_(wanted), options_(options) {
        if (!handle_)
            throw error(failure::unavailable, "cannot start libcurl");
        for (const auto& header : wanted.headers)
            add_header(header);
        add_header("Expect:");
        set(CURLOPT_URL, wanted.url.c_str());
        set(CURLOPT_HTTPHEADER, headers_.get());
        set(CURLOPT_USERAGENT, "cruft");
        set(CURLOPT_ACCEPT_ENCODING, "");
        set(CURLOPT_PROTOCOLS_STR, "http,https");
        set(CURLOPT_FOLLOWLOCATION, options.follows_redirects ? 1L : 0L);
        set(CURLOPT_MAXREDIRS, 5L);
        set(CURLOPT_QUICK_EXIT, 1L); // Else a name server that never answers holds up the time-out.
        set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(options.connect_timeout.count()));

        set(CURLOPT_WRITEFUNCTION, &transfer::on_data);
        set(CURLOPT_WRITEDATA, this);
        set_network(options.network, authorities);
        if (wanted.body)
            set(CURLOPT_POSTFIELDS, wanted.body->c_str());
    }

    CURL* handle() const { return handle_.get(); }
    bool is_silent() const { return clock::now() - last_heard_ > options_.silence_timeout; }

    response finish(CURLcode code) {
        if (thrown_)
            std::rethrow_exception(thrown_);
        result_.status = info<long>(CURLINFO_RESPONSE_CODE);
        for (curl_header* each = nullptr;
             (each = curl().easy_nextheader(handle(), CURLH_HEADER, -1, each)) != nullptr;)
            result_.headers[lowercase(each->name)] = each->value;
        if (result_.failure.empty() && code != CURLE_OK)
            result_.failure = curl().easy_strerror(code);
        else if (result_.failure.empty() && result_.status != 200)
            result_.failure = concat("HTTP status ", result_.status);
        return std::move(result_);
    }

    /// How long to wait before another attempt, if one could help. After a time-out, none is worth the wait.
    std::optional<std::chrono::milliseconds> retry_delay(CURLcode code) const {
        const auto status = info<long>(CURLINFO_RESPONSE_CODE);
        const bool dropped = code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR ||
                             code == CURLE_SEND_ERROR || code == CURLE_PARTIAL_FILE ||
                             code == CURLE_HTTP2_STREAM;
        const std::chrono::seconds asked(std::min<curl_off_t>(info<curl_off_t>(CURLINFO_RETRY_AFTER), 3600));
        const auto delay =
            std::max<std::chrono::milliseconds>(asked, std::chrono::milliseconds(100 << attempt));
        const bool helps =
            (dropped || status == 429 || status >= 500) && !streamed_ && attempt < options_.attempts;
        return helps && delay <= options_.silence_timeout ? std::optional(delay) : std::nullopt;
    }

    const std::size_t index;
    const int attempt;

private:
    template <class Value>
    void set(CURLoption name, Value value) {
        if (const auto code = curl().easy_setopt(handle(), name, value); code != CURLE_OK)
            throw error(failure::unavailable, "libcurl refuses a setting: ", curl().easy_strerror(code));
    }

    /// `text` must outlive the transfer.
    void set_pem(CURLoption name, const std::string& text) {
        curl_blob blob{const_cast<char*>(text.data()), text.size(), CURL_BLOB_NOCOPY};
        set(name, &blob);
    }

    void set_network(const network_settings& network, const std::string& authorities) {
        set(CURLOPT_SSL_VERIFYPEER, network.verifies_certificates ? 1L : 0L);
        set(CURLOPT_SSL_VERIFYHOST, network.verifies_certificates ? 2L : 0L);
        if (network.proxy)
            set(CURLOPT_PROXY, network.proxy->c_str());
        if (network.no_proxy)
            set(CURLOPT_NOPROXY, network.no_proxy->c_str());
        if (!authorities.empty()) {
            set_pem(CURLOPT_CAINFO_BLOB, authorities);
            set_pem(CURLOPT_PROXY_CAINFO_BLOB, authorities);
        }
        if (const auto& identity = wanted_.identity) {
            set_pem(CURLOPT_SSLCERT_BLOB, identity->certificate);
            set_pem(CURLOPT_SSLKEY_BLOB, identity->key);
        }
    }

    template <class Value>
    Value info(CURLINFO name) const {
        Value value{};
        curl().easy_getinfo(handle(), name, &value);
        return value;
    }

    void add_header(const std::string& header) {
        if (header.find_first_of("\r\n") != std::string::npos)
            throw error(failure::bad_input, "the value for the ", before(header, ":"),
                        " header holds a line break");
        headers_.reset(curl().slist_append(headers_.release(), header.c_str()));
    }

    static std::size_t on_data(char* data, std::size_t, std::size_t size, void* self) {
        return static_cast<transfer*>(self)->take({data, size}) ? size : 0;
    }

    bool take(std::string_view piece) noexcept try {
        last_heard_ = clock::now();
        if (wanted_.sink && info<long>(CURLINFO_RESPONSE_CODE) == 200) {
            streamed_ = true;
            wanted_.sink(piece, static_cast<std::uint64_t>(std::max<curl_off_t>(
                                    info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T), 0)));
        } else if (result_.body.append(piece).size() > options_.max_body_bytes) {
            result_.failure = concat("the answer is larger than ", options_.max_body_bytes, " bytes");
        }
        return result_.failure.empty();
    } catch (...) {
        thrown_ = std::current_exception(); // It must not unwind through libcurl.
        return false;
    }

    const request& wanted_;
    const settings& options_;
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl().slist_free_all};
    std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl().easy_init(), curl().easy_cleanup};
    response result_;
    clock::time_point last_heard_ = clock::now();
    std::exception_ptr thrown_;
    bool streamed_ = false;
};

class batch {
public:
    using handler = std::function<void(std::size_t index, response)>;

    batch(const std::vector<request>& requests, const settings& options, handler on_response)
        : requests_(requests), options_(options), on_response_(std::move(on_response)) {
        for (std::size_t index = 0; index < requests.size(); ++index)
            waiting_.emplace(clock::time_point(), std::pair(index, 1));
    }
    batch(const batch&) = delete;
    batch& operator=(const batch&) = delete;
    ~batch() {
        for (const auto& running : running_)
            curl().multi_remove_handle(multi_.get(), running.handle());
    }

    void run() {
        while (!waiting_.empty() || !running_.empty()) {
            if (options_.on_tick)
                options_.on_tick();
            start_due();
            int count = 0;
            curl().multi_perform(multi_.get(), &count);
            const auto before_collecting = running_.size();
            collect();
            if (running_.size() == before_collecting && (!running_.empty() || !waiting_.empty()))
                curl().multi_poll(multi_.get(), nullptr, 0, 50, nullptr);
        }
    }

private:
    bool is_late() const { return options_.deadline && clock::now() >= *options_.deadline; }

    /// A whole round without a single answer means that there is no server; the rest need not wait to learn
    /// it.
    bool has_given_up() const { return is_late() || unanswered_ >= options_.parallel; }

    void start_due() {
        while (!waiting_.empty() && (has_given_up() || (running_.size() < options_.parallel &&
                                                        waiting_.begin()->first <= clock::now()))) {
            const auto [index, attempt] = waiting_.extract(waiting_.begin()).mapped();
            if (has_given_up())
                on_response_(index, {0, "", is_late() ? "the time allowed ran out" : last_failure_});
            else
                curl().multi_add_handle(
                    multi_.get(),
                    running_.emplace_back(index, attempt, requests_[index], options_, authorities_).handle());
        }
    }

    void collect() {
        std::map<CURL*, CURLcode> done;
        int left = 0;
        while (const CURLMsg* note = curl().multi_info_read(multi_.get(), &left))
            done[note->easy_handle] = note->data.result;
        for (auto running = running_.begin(); running != running_.end();) {
            const auto found = done.find(running->handle());
            if (found == done.end() && !running->is_silent() && !is_late()) {
                ++running;
                continue;
            }
            curl().multi_remove_handle(multi_.get(), running->handle());
            conclude(*running, found != done.end() ? found->second : CURLE_OPERATION_TIMEDOUT);
            running = running_.erase(running);
        }
    }

    void conclude(transfer& ended, CURLcode code) {
        auto result = ended.finish(code);
        if (const auto delay = ended.retry_delay(code)) {
            waiting_.emplace(clock::now() + *delay, std::pair(ended.index, ended.attempt + 1));
            return;
        }
        unanswered_ = result.status == 0 ? unanswered_ + 1 : 0;
        last_failure_ = result.ok() ? last_failure_ : result.failure;
        on_response_(ended.index, std::move(result));
    }

    const std::vector<request>& requests_;
    const settings& options_;
    handler on_response_;
    std::string authorities_ = trusted_authorities(options_.network);
    std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl().multi_init(), curl().multi_cleanup};
    std::multimap<clock::time_point, std::pair<std::size_t, int>> waiting_;
    std::list<transfer> running_;
    std::size_t unanswered_ = 0;
    std::string last_failure_;
};

} // namespace detail

/// Calls `on_response` exactly once for each request, in the order in which they end.
inline void fetch_all(const std::vector<request>& requests, const settings& options,
                      detail::batch::handler on_response) {
    if (!requests.empty())
        detail::batch(requests, options, std::move(on_response)).run();
}

inline response fetch(const request& wanted, const settings& options) {
    response result;
    fetch_all({wanted}, options, [&](std::size_t, response answer) { result = std::move(answer); });
    return result;
}

} // namespace cruft::http
