#pragma once

#include <map>

#include "text/strings.hpp"

namespace flopgate {

/// Values by placeholder, braces included: "{build}".
using Placeholders = std::map<std::string, std::string>;

/// One word for a POSIX shell, quoted only if it needs to be.
std::string shell_word(std::string_view text);

/// Words to follow a command, each with a space before it.
std::string shell_arguments(const Strings& words);

/// Fills in the placeholders. Other braces stay as they are.
std::string expand_plain(std::string_view text, const Placeholders& values);

/// The same in a shell command: each value stays literal text, whether its placeholder stands
/// bare, in single quotes or in double quotes.
std::string expand_in_shell(std::string_view command, const Placeholders& values);

}  // namespace flopgate
