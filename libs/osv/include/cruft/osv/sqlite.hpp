#pragma once

#include <cruft/core/files/files.hpp>

#include <sqlite3.h>

#include <memory>

// As much of SQLite as the index needs.
namespace cruft::osv::sqlite {

class database {
public:
    /// `kind` is the failure that every error of this database counts as.
    database(const fs::path& path, int flags, failure kind) : path_(path), kind_(kind) {
        sqlite3* opened = nullptr;
        const int code = sqlite3_open_v2(path.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
        handle_.reset(opened);
        check(code);
    }

    sqlite3* handle() const { return handle_.get(); }
    void execute(const char* script) const {
        check(sqlite3_exec(handle(), script, nullptr, nullptr, nullptr));
    }

    int check(int code) const {
        if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE)
            throw error(kind_, path_, ": ", sqlite3_errmsg(handle()));
        return code;
    }

private:
    fs::path path_;
    failure kind_;
    std::unique_ptr<sqlite3, decltype(&sqlite3_close_v2)> handle_{nullptr, &sqlite3_close_v2};
};

class statement {
public:
    statement(const database& owner, const char* sql) : owner_(owner) {
        sqlite3_stmt* prepared = nullptr;
        owner.check(sqlite3_prepare_v2(owner.handle(), sql, -1, &prepared, nullptr));
        handle_.reset(prepared);
    }

    /// Starts over with these parameters.
    statement& with(std::initializer_list<std::string_view> values) {
        sqlite3_reset(handle_.get());
        int position = 0;
        for (const auto value : values)
            owner_.check(sqlite3_bind_text64(handle_.get(), ++position, value.empty() ? "" : value.data(),
                                             value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
        return *this;
    }

    /// False when no row is left.
    bool step() { return owner_.check(sqlite3_step(handle_.get())) == SQLITE_ROW; }

    std::string text(int column) const {
        const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
        return bytes == nullptr
                   ? ""
                   : std::string(bytes,
                                 static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column)));
    }

private:
    const database& owner_;
    std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)> handle_{nullptr, &sqlite3_finalize};
};

} // namespace cruft::osv::sqlite
