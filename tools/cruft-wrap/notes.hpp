#pragma once

#include <cruft/core/cli/tool.hpp>
#include <cruft/locked/deferred_notes.hpp>

namespace cruft::wrap {

/// A run whose messages reach the user even if the manager that has started it keeps its output.
class noted_call {
public:
    explicit noted_call(const invocation& typed)
        : notes_(locked::deferred_notes::open_inherited()), call_(typed) {
        if (notes_)
            call_.err = console(notes_.get());
    }

    const invocation& get() const { return call_; }

private:
    descriptor notes_;
    invocation call_;
};

} // namespace cruft::wrap
