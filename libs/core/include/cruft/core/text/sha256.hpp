#pragma once

#include <cruft/core/files/descriptor.hpp>

#include <openssl/evp.h>

#include <memory>

// Whoever includes this links libcrypto.
namespace cruft {

class sha256 {
public:
    sha256() {
        if (!state_ || EVP_DigestInit_ex(state_.get(), EVP_sha256(), nullptr) != 1)
            throw error(failure::unavailable, "libcrypto offers no SHA-256");
    }

    sha256& add(std::string_view bytes) {
        EVP_DigestUpdate(state_.get(), bytes.data(), bytes.size());
        return *this;
    }

    /// With its length, so that no two lists of fields give the same bytes.
    sha256& field(std::string_view bytes) { return add(concat(bytes.size(), ':')).add(bytes); }

    /// The rest of a file. `name` is for messages.
    sha256& add_file(int fd, std::string_view name) {
        std::string buffer(std::size_t{64} << 10, '\0');
        while (const auto got = uninterrupted([&] { return ::read(fd, buffer.data(), buffer.size()); })) {
            if (got < 0)
                throw_errno(failure::bad_input, "cannot read ", name);
            add({buffer.data(), static_cast<std::size_t>(got)});
        }
        return *this;
    }

    std::string hex() {
        std::array<unsigned char, 32> digest{};
        EVP_DigestFinal_ex(state_.get(), digest.data(), nullptr);
        std::string text;
        for (const unsigned char byte : digest)
            text += hex_digits(byte);
        return text;
    }

private:
    std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state_{EVP_MD_CTX_new(), &EVP_MD_CTX_free};
};

} // namespace cruft
