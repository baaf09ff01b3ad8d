#pragma once

#include <cruft/core/cli/options.hpp>

// The options of cruft-wrap that describe a run. client.hpp writes them, and cruft-wrap reads them.
namespace cruft::sandbox::flags {

inline constexpr option sandbox_option{"sandbox", "NAME", "Confine it: strict or workspace"};
inline constexpr option project_option{"project", "DIR", "The sandbox's project, without changing to it"};
inline constexpr option allow_read_option{"allow-read", "PATH", "Let the sandbox read PATH"};
inline constexpr option allow_write_option{"allow-write", "PATH",
                                           "Let it write PATH; with a final slash, made if missing"};
inline constexpr option allow_listing_option{"allow-listing", "", "Let it list the names in every folder"};
inline constexpr option allow_host_option{"allow-host", "NAME[:PORT]",
                                          "Let it reach a host, *.NAME or ADDRESS:PORT"};
inline constexpr option allow_public_option{"allow-public-hosts", "",
                                            "Let it reach every public host, on ports 80 and 443"};
inline constexpr option allow_listen_option{"allow-listen", "PORT", "Let others reach its server on PORT"};
inline constexpr option allow_network_option{"allow-network", "", "Leave the network open"};
inline constexpr option allow_env_option{"allow-env", "NAME[=VALUE]", "Pass a variable on"};
inline constexpr option deny_read_option{"deny-read", "PATH", "Hide PATH"};
inline constexpr option protect_option{"protect", "PATH", "Keep PATH unchanged, like the project's hooks"};
inline constexpr option substitute_option{"substitute", "FILE=PATH", "Show FILE in the place of PATH"};
inline constexpr option hide_logins_option{"hide-logins", "FILE",
                                           "Show FILE without the logins in its addresses"};
inline constexpr option hide_credentials_option{
    "hide-credentials", "", "Under workspace, hide the project's credentials, even new ones"};
inline constexpr option read_only_option{"read-only", "",
                                         "Under workspace, let it write nothing of the project"};
inline constexpr option limit_reads_option{"limit-reads", "",
                                           "Under strict, let it read only the system and what is granted"};
inline constexpr option no_links_option{"no-links", "", "Refuse a project or path that a link leads to"};
inline constexpr option remove_links_option{"remove-links-out", "",
                                            "Afterwards remove the links it made that lead elsewhere"};
inline constexpr option new_settings_option{"allow-new-settings", "",
                                            "Let it write protected names in the folders that it makes"};
inline constexpr option clone_option{
    "in-clone", "", "Under install-script, protect no path in its folder, a throwaway clone"};
inline constexpr option refuse_installs_option{"refuse-installs", "",
                                               "Refuse to start a package manager's install"};
inline constexpr option hide_env_option{"hide-env-files", "",
                                        "Under workspace, the project's .env files read as empty"};
inline constexpr option gate_option{"gate", "DIR",
                                    "Start the scripts of the install with that private folder"};
inline constexpr option refusals_option{"refusals", "FILE", "Write the paths that were refused to FILE"};
inline constexpr option script_option{"script", "NAME", "For this script of package.json alone"};
inline constexpr option command_option{"command", "NAME", "For this command, file or husky hook alone"};
inline constexpr option explain_option{"explain", "",
                                       "Print a transcript on stderr; in a sandbox, watch reads too"};
inline constexpr option log_option{"audit-log", "PATH", "Append one JSON record of the run to PATH"};
inline constexpr option timeout_option{"timeout-ms", "N",
                                       "End the program and its descendants after N ms; exit 124"};
inline constexpr option quiet_option{"quiet", "", "No transcript and no summary"};

} // namespace cruft::sandbox::flags
