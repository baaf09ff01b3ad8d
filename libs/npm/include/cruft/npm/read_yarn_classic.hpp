#pragma once

#include <cruft/npm/lockfile.hpp>
#include <cruft/npm/project.hpp>

// The yarn.lock of yarn 1, which looks like YAML and is not.
namespace cruft::npm {

namespace detail {

/// Lines are `key value`, or `key, key:` with deeper lines below. Each may be in double quotes.
class yarn_classic_parser {
public:
    yarn_classic_parser(std::string text, std::string name) : builder_(std::move(name), std::move(text)) {}

    document parse() {
        if (trim(builder_.source()).empty())
            builder_.reject(1, "the file is empty");
        if (contains(replace_all(builder_.source(), "\r\n", ""), "\r"))
            builder_.reject(1, "its lines end with CR alone; save it with LF or CRLF");
        builder_.open(node_kind::object, 1);
        for (const auto text : split(builder_.source(), '\n')) {
            ++line_;
            if (!trim(text).empty() && !trim(text).starts_with('#'))
                parse_line(trim(text), text.find_first_not_of(" \t"));
        }
        while (builder_.depth() > 0)
            builder_.close();
        return builder_.finish();
    }

private:
    void parse_line(std::string_view text, std::size_t indent) {
        for (; !open_indents_.empty() && indent <= open_indents_.back(); open_indents_.pop_back())
            builder_.close();
        if (text.ends_with(':')) {
            builder_.key(without_suffix(text, ":"), line_);
            builder_.open(node_kind::object, line_);
            open_indents_.push_back(indent);
            return;
        }
        const auto key_end = text.starts_with('"') ? text.find('"', 1) + 1 : text.find_first_of(" \t");
        if (open_indents_.empty() || key_end == 0 || key_end >= text.size())
            builder_.reject(line_, "expected \"name@range:\", or an indented key and value");
        builder_.key(unquoted(text.substr(0, key_end)), line_);
        builder_.value(node_kind::string, unquoted(trim(text.substr(key_end))), line_);
    }

    std::string_view unquoted(std::string_view word) const {
        if (!word.starts_with('"'))
            return word;
        if (word.size() < 2 || !word.ends_with('"'))
            builder_.reject(line_, "a quote is not closed");
        return word.substr(1, word.size() - 2);
    }

    document_builder builder_;
    std::vector<std::size_t> open_indents_;
    std::uint32_t line_ = 0;
};

/// The `name@spec` texts that one entry of a yarn.lock answers.
inline strings descriptors_of(const node& item) {
    strings descriptors;
    for (const auto part : split(item.key(), ','))
        descriptors.emplace_back(trim(part, " \""));
    return descriptors;
}

inline package read_yarn_classic_entry(const node& item) {
    const auto descriptor = descriptors_of(item).front();
    const auto [name, spec] = split_name(descriptor);
    const auto wanted = wanted_package{std::string(name), std::string(spec)}.real();
    package entry{.name = wanted.name,
                  .version = item.required("version").string(),
                  .from = source_of(wanted.spec),
                  .resolved = item["resolved"].string(),
                  .integrity = item["integrity"].string(),
                  .line = item.line()};
    if (entry.from == source::registry)
        classify_by_address(entry);
    if (entry.from == source::local)
        entry.place = fs::path(std::string(after_last(wanted.spec, ":"))).lexically_normal().native();
    // Before yarn 1.10 the hash was only in the address.
    if (entry.from == source::registry && entry.integrity.empty() && contains(entry.resolved, "#"))
        entry.integrity = after(entry.resolved, "#");
    return entry;
}

} // namespace detail

inline lockfile read_yarn_classic(std::string text, const std::string& name, const project& owner) {
    lockfile lock{.format = lockfile_format::yarn_classic};
    lock.version = trim(before(after(text, "# yarn lockfile v"), "\n"));
    lock.is_known_version = is_one_of(lock.version, {"", "1"});
    const auto file = detail::yarn_classic_parser(std::move(text), name).parse();
    entry_keys entries, workspaces;
    for (const node item : file.root().members()) {
        const auto id = lock.add(detail::read_yarn_classic_entry(item));
        for (auto& descriptor : detail::descriptors_of(item))
            entries.set(std::move(descriptor), id);
    }
    const auto add_edge = [&](package_id by, const std::string& wanted, const std::string& spec) {
        const auto locked = entries.find(concat(wanted, '@', spec));
        if (const auto target = locked ? locked : workspaces.find(wanted))
            lock.packages[by].dependencies.push_back({wanted, spec, *target});
    };
    // The format has no record of the project itself.
    std::vector<package_id> members{0};
    for (const auto& [place, content] : std::span(owner.members).subspan(1)) {
        members.push_back(lock.add(
            {.name = content.name, .version = content.version, .from = source::local, .place = place}));
        workspaces.set(content.name, members.back());
    }
    for (std::size_t i = 0; i < members.size(); ++i)
        for (const auto& declared : owner.members[i].content.dependencies)
            add_edge(members[i], declared.wanted.name, declared.wanted.spec);
    for (const auto& each : owner.members)
        for (const auto& declared : each.content.dependencies)
            if (const auto target =
                    declared.level == need::optional
                        ? entries.find(concat(declared.wanted.name, '@', declared.wanted.spec))
                        : std::nullopt)
                lock.packages[*target].optional = true;
    package_id id = 0;
    for (const node item : file.root().members()) {
        ++id;
        for (const char* field : {"dependencies", "optionalDependencies"})
            for (const node wish : item[field].members())
                add_edge(id, std::string(wish.key()), wish.string());
        for (const node wish : item["optionalDependencies"].members())
            if (const auto target = entries.find(concat(wish.key(), '@', wish.text())))
                lock.packages[*target].optional = true;
    }
    return lock;
}

} // namespace cruft::npm
