// Writes a program again with copies of its functions at new addresses. The old code stays in
// place, so whatever still leads there works as before.
#pragma once

#include "layout/code.hpp"

namespace flopgate {

/// Where each function of a program goes, in one new segment.
struct Layout {
  Address start = 0;
  Address end = 0;
  std::vector<Address> places;  ///< Zero for a function that stays.
};

/// The room that a function needs for a trap, after its own.
inline constexpr std::uint32_t kTrapSize = 12;

/// Reaching a marked function makes the folder `sign`. A part that is entered in its middle, such
/// as a function's cold one, ends the program with a failure instead.
struct Traps {
  std::vector<bool> marks;
  std::string sign;
};

/// The bytes of the program in that layout, without its symbols and debug information. Throws Error
/// as Code does.
std::string rewrite(const Code& code, const Layout& layout, const Traps& traps = {});

}  // namespace flopgate
