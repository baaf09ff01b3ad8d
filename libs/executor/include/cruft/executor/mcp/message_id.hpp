#pragma once

#include <cruft/core/json/write.hpp>

#include <boost/json/parse.hpp>

namespace cruft::executor {

/// Finds the `id` of a JSON-RPC message as its bytes pass, wherever it stands, and even if the message is too
/// large to keep or is no valid JSON. A client waits for an answer with that id, and ignores any other.
class id_finder {
public:
    void feed(std::string_view piece) {
        for (const char c : piece) {
            const bool is_between_members = !in_string_ && depth_ == 1;
            if (is_between_members && (c == ',' || c == '}'))
                end_member();
            else if (is_between_members && c == ':')
                key_ = std::exchange(token_, {});
            else if (depth_ == 1 && token_.size() <= longest_id)
                token_ += c;
            follow_structure(c);
        }
    }

    /// Null if there is none.
    const json::value& id() const { return id_; }

private:
    static constexpr std::size_t longest_id = 4096;

    static json::value parsed(std::string_view text) {
        boost::system::error_code invalid;
        return text.size() > longest_id ? json::value() : json::parse(text, invalid);
    }

    void end_member() {
        if (parsed(key_) == "id")
            if (auto value = parsed(token_); value.is_string() || value.is_number())
                id_ = std::move(value);
        key_.clear();
        token_.clear();
    }

    void follow_structure(char c) {
        if (std::exchange(is_escaped_, false))
            return;
        if (c == '"')
            in_string_ = !in_string_;
        else if (in_string_)
            is_escaped_ = c == '\\';
        else if (c == '{' || c == '[')
            ++depth_;
        else if (c == '}' || c == ']')
            --depth_;
    }

    json::value id_;
    std::string key_, token_;
    std::int64_t depth_ = 0;
    bool in_string_ = false, is_escaped_ = false;
};

} // namespace cruft::executor
