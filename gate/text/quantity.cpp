#include "text/quantity.hpp"

#include <charconv>
#include <cmath>
#include <initializer_list>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

double parse_quantity(std::string_view text, std::initializer_list<Unit> units,
                      std::string_view expected) {
  // Word processors and some locales put a no-break space before the unit.
  const std::string spaced = replace_all(replace_all(text, "\u00a0", " "), "\u202f", " ");
  std::string_view rest = trim(spaced);
  if (rest.starts_with('+')) rest.remove_prefix(1);
  double number = 0;
  const auto [end, failure] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  const std::string unit = lower_case(trim(rest.substr(end - rest.data())));
  if (failure == std::errc() && !std::signbit(number)) {
    for (const Unit& known : units) {
      if (known.name == unit && std::isfinite(number * known.size)) return number * known.size;
    }
  }
  throw Error("\"{}\" is not {}{}", text, expected,
              unit.starts_with(',') ? "; write decimals with a point" : "");
}

}  // namespace

double parse_percent(std::string_view text) {
  return parse_quantity(text, {{"%", 1}}, "a percentage such as \"5%\"") / 100;
}

double parse_nanoseconds(std::string_view text) {
  return parse_quantity(text,
                        {{"ns", 1},
                         {"us", 1e3},
                         {"\u00b5s", 1e3},
                         {"\u03bcs", 1e3},
                         {"ms", 1e6},
                         {"s", 1e9},
                         {"sec", 1e9},
                         {"nsec", 1},
                         {"usec", 1e3},
                         {"msec", 1e6},
                         {"nanoseconds", 1},
                         {"microseconds", 1e3},
                         {"milliseconds", 1e6},
                         {"seconds", 1e9},
                         {"m", 60e9},
                         {"min", 60e9},
                         {"h", 3600e9}},
                        "a time such as \"90s\" (units: ns, us, ms, s, min, h)");
}

double parse_seconds(std::string_view text) {
  return parse_nanoseconds(text) / kNanosecondsPerSecond;
}

double parse_time_limit(std::string_view text) {
  const double seconds = parse_seconds(text);
  if (seconds == 0) throw Error("it must be more than zero");
  return seconds;
}

std::uint64_t parse_bytes(std::string_view text) {
  const double bytes = parse_quantity(text,
                                      {{"b", 1},
                                       {"kb", 1e3},
                                       {"mb", 1e6},
                                       {"gb", 1e9},
                                       {"tb", 1e12},
                                       {"k", 1e3},
                                       {"m", 1e6},
                                       {"g", 1e9},
                                       {"kib", 0x1p10},
                                       {"mib", 0x1p20},
                                       {"gib", 0x1p30}},
                                      "a size such as \"10GB\"");
  return static_cast<std::uint64_t>(std::min(bytes, 0x1p62));
}

std::string format_percent(double share) {
  return fmt::format("{:.12g}%", share * 100);
}

std::string format_change(double ratio) {
  return fmt::format("{:+.1f}%", (ratio - 1) * 100);
}

std::string format_nanoseconds(double nanoseconds) {
  for (const Unit& unit : {Unit{"s", 1e9}, Unit{"ms", 1e6}, Unit{"us", 1e3}}) {
    if (nanoseconds >= unit.size) {
      return fmt::format("{:.4g} {}", nanoseconds / unit.size, unit.name);
    }
  }
  return fmt::format("{:.4g} ns", nanoseconds);
}

}  // namespace flopgate
