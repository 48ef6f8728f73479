#include "text/printable.hpp"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>

#include "text/strings.hpp"

namespace flopgate {
namespace {

namespace utf = boost::locale::utf;

bool is_printable(utf::code_point c) {
  const bool control = c < 0x20 || (c >= 0x7f && c < 0xa0);
  const bool reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  return c != utf::illegal && c != utf::incomplete && !control && !reorders;
}

}  // namespace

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

}  // namespace flopgate
