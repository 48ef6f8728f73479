#pragma once

#include <string>
#include <string_view>

namespace flopgate {

/// Valid UTF-8 on one line. Control characters, marks that reorder text and bytes that are no
/// UTF-8 are spelt `\xNN`; applying it twice changes nothing more.
std::string printable(std::string_view text);

/// The same, line by line: line feeds stay, and tabs become spaces.
std::string printable_lines(std::string_view text);

}  // namespace flopgate
