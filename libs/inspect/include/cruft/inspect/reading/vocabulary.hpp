#pragma once

#include <cruft/core/text/base64.hpp>
#include <cruft/inspect/targets.hpp>

#include <boost/algorithm/hex.hpp>

#include <unordered_set>

// The names in JavaScript that reading looks for.
namespace cruft::inspect {

/// Node's own, and the clients that packages mostly use in their place.
inline bool is_network_module(std::string_view name) {
    return is_one_of(name, {"http",
                            "https",
                            "http2",
                            "net",
                            "tls",
                            "dgram",
                            "dns",
                            "axios",
                            "node-fetch",
                            "cross-fetch",
                            "got",
                            "request",
                            "superagent",
                            "undici",
                            "needle",
                            "ky",
                            "ofetch",
                            "ws",
                            "socket.io-client",
                            "nodemailer"});
}

inline bool is_process_module(std::string_view name) {
    return is_one_of(name, {"child_process", "execa", "cross-spawn", "shelljs"});
}

/// `node:fs/promises` is `fs`.
inline std::string_view module_name_of(std::string_view specifier) {
    return before(without_prefix(specifier, "node:"), "/");
}

inline bool is_telling_module(std::string_view name) {
    return is_network_module(name) || is_process_module(name) || name == "vm";
}

inline bool is_writing_call(std::string_view method) {
    return is_one_of(without_suffix(method, "Sync"),
                     {"writeFile", "appendFile", "createWriteStream", "outputFile"});
}

inline bool is_deleting_call(std::string_view method) {
    return is_one_of(without_suffix(method, "Sync"), {"rm", "rmdir", "unlink", "rimraf"});
}

inline bool is_key_material(std::string_view name) {
    return is_one_of(
        name, {"privateKey", "secretKey", "private_key", "secret_key", "mnemonic", "seedPhrase", "seed"});
}

/// The parser is shown the code around such a word.
inline bool is_telling_word(std::string_view word) {
    static const std::unordered_set<std::string_view> words{"eval",
                                                            "Function",
                                                            "_compile",
                                                            "atob",
                                                            "createDecipher",
                                                            "createDecipheriv",
                                                            "fetch",
                                                            "XMLHttpRequest",
                                                            "WebSocket",
                                                            "sendBeacon",
                                                            "ethereum",
                                                            "homedir",
                                                            "userInfo",
                                                            "HOME",
                                                            "USERPROFILE",
                                                            "networkInterfaces",
                                                            "writeFile",
                                                            "writeFileSync",
                                                            "appendFile",
                                                            "appendFileSync",
                                                            "createWriteStream",
                                                            "rmSync",
                                                            "rmdirSync",
                                                            "createRequire",
                                                            "getBuiltinModule",
                                                            "dlopen",
                                                            "Worker",
                                                            "importScripts",
                                                            "Bun",
                                                            "Deno"};
    return word.size() >= 3 && word.size() <= 17 && words.contains(word);
}

/// An address that coins can be sent to.
inline bool is_wallet_address(std::string_view text) {
    const auto is_hex = [](char c) { return is_digit(c) || includes(std::string_view("abcdefABCDEF"), c); };
    return (text.size() == 42 && text.starts_with("0x") && std::ranges::all_of(text.substr(2), is_hex)) ||
           (text.size() >= 42 && text.size() <= 62 && text.starts_with("bc1") && is_made_of(text, ""));
}

/// What a text would be called in a report, if nobody has a reason to encode it.
inline std::string worth_hiding(const std::string& plain) {
    if (!std::ranges::all_of(plain, [](char c) { return c >= ' ' && c <= '~'; }))
        return {};
    if (const auto host = plain.starts_with("http") || plain.starts_with("ws")
                              ? split_address(after(plain, "://")).first
                              : "";
        !host.empty())
        return "the host " + host;
    if (!credential_store_of(plain).empty() || secrets::is_manager_settings(plain) || is_lasting_place(plain))
        return "the path " + plain;
    return is_process_module(plain) || is_one_of(plain, {"crypto", "_compile", "createDecipher",
                                                         "createDecipheriv", "homedir", "execSync"})
               ? "the name " + plain
               : "";
}

/// The same for a string that may be in hex or base64, whichever helper decodes it.
inline std::string hidden_in(std::string_view text) {
    if (text.size() < 8 || text.size() > 400 || text.size() % 2 != 0 || !is_made_of(text, "+/="))
        return {};
    if (text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos)
        return worth_hiding(boost::algorithm::unhex(std::string(text)));
    return text.size() % 4 == 0 && std::ranges::count_if(text, is_upper) > 1
               ? worth_hiding(from_base64(std::string(text)))
               : "";
}

/// The parser is shown the code around such a string.
inline bool is_telling_string(std::string_view text) {
    if (text.size() < 3 || text.size() > 300)
        return false;
    if (is_one_of(text, {"base64", "eval", "fetch", "require", "_compile", "Function"}))
        return true;
    const bool may_be_path = text.front() == '.' || text.front() == '~' || text.front() == '/' ||
                             contains_any(text, {"/.", "\\.", "id_", "wallet", "Login Data", "Local "});
    return may_be_path && !text.starts_with("./") && !text.starts_with("../") &&
           (!credential_store_of(replace_all(text, "\\", "/")).empty() || is_lasting_place(text) ||
            secrets::is_manager_settings(text));
}

} // namespace cruft::inspect
