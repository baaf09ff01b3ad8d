#pragma once

#include <cruft/core/formats/yaml_reader.hpp>
#include <cruft/core/json/record.hpp>
#include <cruft/runs/finding.hpp>
#include <cruft/scan/keywords.hpp>
#include <cruft/scan/language.hpp>
#include <cruft/scan/pattern.hpp>
#include <cruft/secrets/formats.hpp>

// The rules, read from libs/scan/rules.yaml, which explains their fields.
namespace cruft::scan {

using runs::category;
using runs::confidence;
using runs::finding;
using runs::severity;

enum class argument_condition { any, built, request };

constexpr auto names_of(argument_condition) {
    return name_list("any", "built", "request");
}

struct example {
    std::string path;
    std::string text;
    bool is_found;
};

struct rule {
    std::string name;
    category kind;
    severity grade;
    confidence certainty;
    std::string message;
    std::string action;
    strings keywords;
    pattern at_keyword;
    pattern only_files;
    std::vector<pattern> not_files{};
    std::vector<language> languages{}; ///< None for a rule on plain text.
    strings calls{};
    strings settings{};
    argument_condition argument{};
    std::size_t position = 1;
    pattern needs{};
    pattern matches{};
    std::vector<pattern> unless{};
    std::vector<pattern> unless_assigned{};
    std::vector<example> examples{};

    bool covers(std::string_view path, std::optional<language> written_in) const {
        return (languages.empty() || (written_in && includes(languages, family_of(*written_in)))) &&
               (!only_files || only_files.found_in(path)) && !is_any_in(not_files, path);
    }

    bool accepts(std::string_view text) const {
        return (!matches || matches.found_in(text)) && !is_any_in(unless, text);
    }

    bool accepts_assignment(std::string_view text) const { return !is_any_in(unless_assigned, text); }

private:
    static bool is_any_in(const std::vector<pattern>& patterns, std::string_view text) {
        return std::ranges::any_of(patterns, [&](const pattern& each) { return each.found_in(text); });
    }
};

/// What the rules take names in code to mean.
struct vocabulary {
    std::map<std::string, std::string, std::less<>> same_as;
    strings wrappers;
    strings pure;
    strings fixed;
    strings cleaners;
    pattern request_data;
};

class rule_set {
public:
    explicit rule_set(std::string text) {
        const auto file = parse_yaml(std::move(text), "rules.yaml");
        const document_node root = first_document(file), names = root["names"];
        for (const document_node entry : names["same_as"].members())
            words.same_as.emplace(entry.key(), entry.text());
        words.wrappers = names["wrappers"].string_list();
        words.pure = names["pure"].string_list();
        words.fixed = names["fixed"].string_list();
        words.cleaners = names["cleaners"].string_list();
        words.request_data = compiled(names["request_data"]);
        for (const document_node entry : root["rules"].elements())
            entry["token_formats"].is_true() ? add_token_rules(read_rule(entry)) : add(read_rule(entry));
    }

    static const rule_set& built_in() {
        static const rule_set only(
#include <cruft/generated/rules.inc>
        );
        return only;
    }

    std::vector<rule> rules;
    keyword_index keywords;
    vocabulary words;

private:
    pattern compiled(const document_node& source) {
        return source ? patterns_.try_emplace(source.string(), source.string()).first->second : pattern();
    }

    rule read_rule(const document_node& entry) {
        rule result{entry.required("name").string(),
                    entry["category"].as<category>(),
                    entry["severity"].as<severity>(),
                    entry["confidence"].as<confidence>(),
                    entry.required("message").string(),
                    entry.required("action").string(),
                    entry["keywords"].string_list(),
                    compiled(entry["at_keyword"]),
                    compiled(entry["files"])};
        read_into(entry["languages"], result.languages);
        result.calls = entry["calls"].string_list();
        result.settings = entry["settings"].string_list();
        result.argument = read_or(entry["argument"], argument_condition::any);
        result.position = parse_number<std::size_t>(entry["position"].text()).value_or(1);
        result.needs = compiled(entry["needs"]);
        result.matches = compiled(entry["matches"]);
        for (const document_node each : entry["not_files"].elements())
            result.not_files.push_back(compiled(each));
        for (const document_node each : entry["unless"].elements())
            result.unless.push_back(compiled(each));
        for (const document_node each : entry["unless_assigned"].elements())
            result.unless_assigned.push_back(compiled(each));
        for (const char* list : {"finds", "passes"})
            for (const document_node pair : entry.required(list).elements())
                for (const document_node each : pair.members())
                    result.examples.push_back({std::string(each.key()), each.string(), list[0] == 'f'});
        return result;
    }

    /// One for each format that the redactor knows.
    void add_token_rules(const rule& model) {
        for (const auto& format : secrets::token_formats) {
            auto each = model;
            const auto prefix = std::string(format.prefix);
            const auto tail = concat("[A-Za-z0-9", RE2::QuoteMeta(std::string(format.punctuation)), ']');
            each.message = replace_all(model.message, "PROVIDER", format.provider);
            each.keywords = {prefix};
            each.at_keyword =
                pattern(concat("\\b", RE2::QuoteMeta(prefix), tail, '{', format.min_length, ",}"));
            add(std::move(each));
        }
    }

    void add(rule each) {
        for (const auto& word : each.keywords) {
            if (word.size() < keyword_index::shortest)
                throw error(failure::internal, "the keyword \"", word, "\" is too short");
            keywords.add(word, rules.size());
        }
        rules.push_back(std::move(each));
    }

    std::map<std::string, pattern> patterns_;
};

} // namespace cruft::scan
