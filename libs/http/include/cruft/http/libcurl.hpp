#pragma once

#include <cruft/core/error.hpp>

#include <curl/curl.h>
#include <dlfcn.h>

namespace cruft::http {

/// libcurl's functions, without their prefix. With the thirty libraries that it needs, it takes about 10 ms
/// to load, which a run that asks no server is spared.
class libcurl {
    void* library_ = load(); // Before the functions, which are looked up in it.

    static void* load() {
#ifdef __APPLE__
        constexpr const char* name = "libcurl.4.dylib";
#else
        constexpr const char* name = "libcurl.so.4";
#endif
        void* const library = ::dlopen(name, RTLD_NOW);
        if (library == nullptr)
            throw error(failure::unavailable, "cannot load libcurl: ", ::dlerror());
        return library;
    }

    template <class Function>
    Function* find(const char* name) const {
        void* const function = ::dlsym(library_, name);
        if (function == nullptr)
            throw error(failure::unavailable, "libcurl is too old: it lacks ", name);
        return reinterpret_cast<Function*>(function);
    }

public:
#define CRUFT_CURL_FUNCTION(name)                                                                            \
    decltype(curl_##name)* const name = find<decltype(curl_##name)>("curl_" #name)
    CRUFT_CURL_FUNCTION(easy_cleanup);
    CRUFT_CURL_FUNCTION(easy_getinfo);
    CRUFT_CURL_FUNCTION(easy_init);
    CRUFT_CURL_FUNCTION(easy_nextheader);
    CRUFT_CURL_FUNCTION(easy_setopt);
    CRUFT_CURL_FUNCTION(easy_strerror);
    CRUFT_CURL_FUNCTION(multi_add_handle);
    CRUFT_CURL_FUNCTION(multi_cleanup);
    CRUFT_CURL_FUNCTION(multi_info_read);
    CRUFT_CURL_FUNCTION(multi_init);
    CRUFT_CURL_FUNCTION(multi_perform);
    CRUFT_CURL_FUNCTION(multi_poll);
    CRUFT_CURL_FUNCTION(multi_remove_handle);
    CRUFT_CURL_FUNCTION(slist_append);
    CRUFT_CURL_FUNCTION(slist_free_all);
#undef CRUFT_CURL_FUNCTION
};

inline const libcurl& curl() {
    static const libcurl loaded;
    return loaded;
}

} // namespace cruft::http
