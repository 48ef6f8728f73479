#include "text/strings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/locale/encoding_utf.hpp>
#include <boost/locale/utf.hpp>
#include <cctype>
#include <numeric>

namespace flopgate {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char from : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (from == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

namespace utf = boost::locale::utf;

bool is_printable(utf::code_point c) {
  const bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
  const bool reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  return c != utf::illegal && c != utf::incomplete && !control && !reorders;
}

}  // namespace

Strings split(std::string_view text, char separator) {
  Strings pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  return fmt::format("{}", fmt::join(pieces, separator));
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool all_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string last_lines(std::string_view text, std::size_t count) {
  constexpr std::size_t kLongestLine = 300;
  text = trim(text);
  Strings lines;
  while (!text.empty() && lines.size() < count) {
    const std::size_t start = text.rfind('\n') + 1;
    std::string_view line = text.substr(start);
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(
        fmt::format("{}{}", line.substr(0, kLongestLine), line.size() > kLongestLine ? "..." : ""));
    text = text.substr(0, start == 0 ? 0 : start - 1);
  }
  std::ranges::reverse(lines);
  return join(lines, "\n");
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string nearest(std::string_view word, const Strings& candidates) {
  const auto edits = [&](auto& other) {
    return edit_distance(lower_case(word), lower_case(other));
  };
  const auto best = std::ranges::min_element(candidates, {}, edits);
  return best == candidates.end() ? "" : *best;
}

std::string printable(std::string_view text) {
  std::string result;
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); at != end;) {
    const char* next = at;
    if (is_printable(utf::utf_traits<char>::decode(next, end))) {
      result.append(at, next);
      at = next;
    } else {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(*at++));
    }
  }
  return result;
}

std::string printable_lines(std::string_view text) {
  Strings lines = split(replace_all(text, "\t", "    "), '\n');
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n");
}

std::uint32_t stable_hash(std::string_view text) {
  std::uint32_t hash = 2166136261;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
  return hash;
}

bool is_utf8(std::string_view text) {
  return boost::locale::conv::utf_to_utf<char>(text.begin(), text.end()) == text;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

}  // namespace flopgate
