#pragma once

#include <cruft/manager_traits/commands.hpp>
#include <cruft/manager_traits/well_known_programs.hpp>

// The packages that rightly bring a command with the name of a well-known program.
namespace cruft::trust {

using manager_traits::is_own_command;
using manager_traits::is_well_known_program;

/// `package` is a name in the registry.
inline bool is_rightful_provider(std::string_view package, std::string_view command) {
    constexpr auto rightful =
        std::to_array<std::pair<std::string_view, std::string_view>>({{"node", "node"},
                                                                      {"node-gyp", "node-gyp"},
                                                                      {"@electron/node-gyp", "node-gyp"},
                                                                      {"deno", "deno"},
                                                                      {"typescript", "tsc tsserver"},
                                                                      {"coffeescript", "coffee cake"},
                                                                      {"coffee-script", "coffee cake"},
                                                                      {"jest", "jest"},
                                                                      {"jest-cli", "jest"},
                                                                      {"playwright", "playwright"},
                                                                      {"playwright-core", "playwright"},
                                                                      {"playwright-chromium", "playwright"},
                                                                      {"playwright-firefox", "playwright"},
                                                                      {"playwright-webkit", "playwright"},
                                                                      {"@playwright/test", "playwright"}});
    const auto is_this_manager = [&](const manager_traits::traits& each) {
        return includes(each.providers, package) && includes(each.commands, command);
    };
    return std::ranges::any_of(manager_traits::known(), is_this_manager) ||
           std::ranges::any_of(rightful, [&](const auto& entry) {
               return entry.first == package && includes(split(entry.second, ' '), command);
           });
}

} // namespace cruft::trust
