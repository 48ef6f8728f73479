#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace flopgate {

/// The "man" page of the program, or its completion for "bash", "zsh" or "fish". They are made from
/// the parser itself, so they cannot fall behind it.
std::string generate(const CLI::App& program, const std::string& kind);

}  // namespace flopgate
