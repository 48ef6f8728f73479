// Globs on names. `*` matches any run of bytes, `/` included, `?` matches one byte, and a
// backslash makes the next `*`, `?` or backslash literal. Brackets are ordinary: C++ names hold
// them.
#pragma once

#include <optional>

#include "text/strings.hpp"

namespace flopgate {

/// Whether the whole of `text` matches.
bool glob_matches(std::string_view glob, std::string_view text);

/// Whether one of `globs` matches.
bool any_glob_matches(const Strings& globs, std::string_view text);

/// A glob that matches `text` alone.
std::string glob_escape(std::string_view text);

/// If `text` matches `from`: `to`, with each of its `*` holding what that of `from` matched.
std::optional<std::string> glob_rewrite(std::string_view from, std::string_view to,
                                        std::string_view text);

}  // namespace flopgate
