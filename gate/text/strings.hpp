#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace flopgate {

using Strings = std::vector<std::string>;

/// Splits at each separator; one at the very end adds no empty last piece.
Strings split(std::string_view text, char separator);

/// Puts `separator` between the pieces.
std::string join(const Strings& pieces, std::string_view separator);

/// Drops white space at both ends.
std::string_view trim(std::string_view text);

/// Lowers the case of ASCII letters.
std::string lower_case(std::string_view text);

/// Replaces every occurrence of `from`.
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Whether `part` occurs in `text`.
bool contains(std::string_view text, std::string_view part);

/// Whether `text` is one or more decimal digits.
bool all_digits(std::string_view text);

/// The last `count` lines, each cut to a length that a report can show.
std::string last_lines(std::string_view text, std::size_t count);

/// "1 check", "2 checks".
std::string counted(std::size_t count, std::string_view noun);

/// The candidate that the fewest edits turn `word` into, ignoring case; empty if there is none.
std::string nearest(std::string_view word, const Strings& candidates);

}  // namespace flopgate
