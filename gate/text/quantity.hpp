// Numbers with a unit, as users type and read them. The parsers ignore letter case and spaces
// around the number, and throw Error for anything negative or without its unit.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace flopgate {

/// "5%" gives 0.05.
double parse_percent(std::string_view text);

/// "0.5 ns", "90s" or "2 min", in nanoseconds.
double parse_nanoseconds(std::string_view text);

/// The same in seconds.
double parse_seconds(std::string_view text);

/// Seconds that must be more than zero.
double parse_time_limit(std::string_view text);

/// "500 MB" or "10GiB", in bytes.
std::uint64_t parse_bytes(std::string_view text);

/// 0.05 gives "5%", with the digits that parse_percent needs to read it back.
std::string format_percent(double share);

/// A ratio of 1.0996 gives "+10.0%".
std::string format_change(double ratio);

/// 1520.5 gives "1.52 us": four significant digits at most.
std::string format_nanoseconds(double nanoseconds);

inline constexpr double kNanosecondsPerSecond = 1e9;

}  // namespace flopgate
