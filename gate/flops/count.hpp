#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace flopgate {

/// A whole number of operations, zero or more, of any size.
class Count {
 public:
  Count() : Count(0) {}
  explicit Count(std::uint64_t value) : digits_(std::to_string(value)) {}

  /// Reads decimal digits; nothing for any other text.
  static std::optional<Count> parse(std::string_view digits);

  /// The exact value of a double; nothing if it is negative, fractional or not finite.
  static std::optional<Count> from_double(double value);

  const std::string& digits() const { return digits_; }

  /// "32,768".
  std::string grouped() const;

  /// The nearest double, which is what a benchmark's counter would hold.
  double to_double() const;

  bool operator==(const Count&) const = default;

 private:
  explicit Count(std::string digits) : digits_(std::move(digits)) {}

  std::string digits_;
};

}  // namespace flopgate
