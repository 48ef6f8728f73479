#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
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

/// Valid UTF-8 on one line. Control characters, marks that reorder text and bytes that are no
/// UTF-8 are spelt `\xNN`; applying it twice changes nothing more.
std::string printable(std::string_view text);

/// The same, line by line: line feeds stay, and tabs become spaces.
std::string printable_lines(std::string_view text);

/// Whether it is a whole SHA-1 or SHA-256 id, as git prints it.
inline bool is_commit_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// FNV-1a, for names that must be the same on every machine.
std::uint32_t stable_hash(std::string_view text);

bool is_utf8(std::string_view text);

/// Without the mark that some editors put at the start of UTF-8.
std::string_view without_byte_order_mark(std::string_view text);

/// Moves `more` to the end of `items`.
template <typename Item>
void append(std::vector<Item>& items, std::vector<std::type_identity_t<Item>> more) {
  std::move(more.begin(), more.end(), std::back_inserter(items));
}

}  // namespace flopgate
