#pragma once

#include <cruft/core/json/record.hpp>

// What a tool answers to --describe.
namespace cruft::manual {

struct described_option {
    std::string name, value, help, letter;

    static void fields(auto& self, auto field) {
        field("name", self.name);
        field("value", self.value);
        field("help", self.help);
        field("letter", self.letter);
    }

    strings spellings() const {
        return letter.empty() ? strings{"--" + name} : strings{'-' + letter, "--" + name};
    }
};

struct described_command {
    std::string verb, operands, summary;
    std::vector<described_option> options;
    strings examples;

    static void fields(auto& self, auto field) {
        field("verb", self.verb);
        field("operands", self.operands);
        field("summary", self.summary);
        field("options", self.options);
        field("examples", self.examples);
    }
};

struct described_tool {
    std::string name, version;
    int usage_exit_code = 0;
    std::vector<described_command> commands; ///< The first has no verb.

    static void fields(auto& self, auto field) {
        field("tool", self.name);
        field("version", self.version);
        field("usage_exit_code", self.usage_exit_code);
        field("commands", self.commands);
    }

    /// Its verbs are other tools, which know their own options.
    bool dispatches() const { return name == "cruft"; }

    strings verbs() const {
        strings all;
        for (const auto& each : commands)
            if (!each.verb.empty())
                all.push_back(each.verb);
        return all;
    }
};

} // namespace cruft::manual
