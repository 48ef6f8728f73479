#include "flops/count.hpp"

#include <cmath>
#include <cstdlib>

#include "flops/exact.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

bool take_minus(std::string_view& text) {
  const bool minus = text.starts_with('-');
  if (minus || text.starts_with('+')) text.remove_prefix(1);
  return minus;
}

}  // namespace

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

std::optional<Rational> parse_decimal(std::string_view text) {
  constexpr std::size_t kLongest = 1000;
  if (text.size() > kLongest) return std::nullopt;
  const bool negative = take_minus(text);

  int exponent = 0;
  if (const std::size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view power = text.substr(mark + 1);
    const bool shrinks = take_minus(power);
    if (!all_digits(power) || power.size() > 3) return std::nullopt;
    exponent = std::stoi(std::string(power)) * (shrinks ? -1 : 1);
    text = text.substr(0, mark);
  }
  std::string digits(text);
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<int>(digits.size() - point);
  }
  if (!all_digits(digits)) return std::nullopt;

  // Boost would read a leading zero as octal.
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
  const Rational mantissa = Rational(Integer(digits)) * (negative ? -1 : 1);
  const Rational scale = pow(Integer(10), static_cast<unsigned>(std::abs(exponent)));
  return exponent < 0 ? mantissa / scale : mantissa * scale;
}

Integer floor_of(const Rational& value) {
  const Integer towards_zero = numerator(value) / denominator(value);
  return Rational(towards_zero) > value ? towards_zero - 1 : towards_zero;
}

Integer integer_of(const Count& count) {
  return Integer(count.digits());
}

Count count_of(const Integer& value) {
  return Count::parse(value.str()).value();
}

}  // namespace flopgate
