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

/// The bytes of the program in that layout, without its symbols and debug information. Reaching a
/// function that `traps` marks ends it with a failure. Throws Error as Code does.
std::string rewrite(const Code& code, const Layout& layout, const std::vector<bool>& traps = {});

}  // namespace flopgate
