#include "flops/count.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "flops/exact.hpp"
#include "text/strings.hpp"

namespace flopgate {

std::optional<Count> Count::parse(std::string_view digits) {
  if (!all_digits(digits)) return std::nullopt;
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  return Count(std::string(digits));
}

std::optional<Count> Count::from_double(double value) {
  if (!std::isfinite(value) || value < 0 || value != std::floor(value)) return std::nullopt;
  return Count(Integer(value).str());
}

std::string Count::grouped() const {
  std::string text;
  for (std::size_t i = 0; i < digits_.size(); ++i) {
    if (i > 0 && (digits_.size() - i) % 3 == 0) text += ',';
    text += digits_[i];
  }
  return text;
}

double Count::to_double() const {
  return std::strtod(digits_.c_str(), nullptr);
}

}  // namespace flopgate
