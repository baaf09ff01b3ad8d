// Preloaded into a pnpm that is a native program, and into all that it starts. Where pnpm is about to run a
// package's script with sh, this hands the script to the program in CRUFT_SCRIPT_SHELL.
#include <cstdlib>
#include <cstring>
#include <unistd.h>

namespace {

/// Returns only if these are not the words of a script's shell.
void hand_over(char* const* words) {
    char* const script_shell = std::getenv("CRUFT_SCRIPT_SHELL");
    if (script_shell == nullptr || std::getenv("npm_lifecycle_event") == nullptr || words[0] == nullptr ||
        (std::strcmp(words[0], "/bin/sh") != 0 && std::strcmp(words[0], "sh") != 0) || words[1] == nullptr)
        return;
    if (::setenv("CRUFT_CLONE", ".", 1) == 0)
        ::execl(script_shell, script_shell, words[1], words[2], nullptr);
    ::_exit(126);
}

/// pnpm 12 starts /bin/sh. The GNU C library gives a constructor the program's arguments.
[[gnu::constructor]] void on_start(int /*count*/, char** words) {
    hand_over(words);
}

} // namespace

/// An earlier pnpm with a Node built in starts the first sh on the script's PATH, which a package could
/// bring.
extern "C" int execvp(const char* file, char* const* argv) noexcept {
    hand_over(argv);
    return ::execvpe(file, argv, environ);
}
