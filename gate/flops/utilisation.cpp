#include "flops/utilisation.hpp"

#include <charconv>
#include <cmath>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {

double parse_flop_rate(std::string_view text) {
  const std::string lower = lower_case(trim(text));
  double rate = 0;
  const char* end = std::from_chars(lower.data(), lower.data() + lower.size(), rate).ptr;
  std::string_view unit = trim(end);

  constexpr std::string_view kPrefixes = "kmgtpe";
  if (const std::size_t place = kPrefixes.find(unit.empty() ? ' ' : unit[0]);
      place != std::string_view::npos) {
    rate *= std::pow(1000.0, static_cast<double>(place + 1));
    unit.remove_prefix(1);
  }
  const bool known =
      unit.empty() || unit == "f" || unit == "flops" || unit == "flop/s" || unit == "flops/s";
  constexpr double kSlowestDevice = 1e6;
  if (!known || !std::isfinite(rate) || rate < kSlowestDevice) {
    throw Error("\"{}\" is not a device's peak, such as \"989 TFLOP/s\" or 989e12", text);
  }
  return rate;
}

}  // namespace flopgate
