#pragma once

#include <map>
#include <memory>

#include "flops/count.hpp"

namespace flopgate {

/// Values by name. They stay text until a formula uses them, so only those need be numbers.
using Variables = std::map<std::string, std::string>;

/// An arithmetic expression, evaluated in exact rationals: + - * / ^, brackets, decimal numbers,
/// variables, and the functions in the table of formula.cpp.
class Formula {
 public:
  /// Parses it. Throws Error, with the column, for bad syntax or an unknown function.
  explicit Formula(std::string text);

  /// Throws Error for an unknown variable, or a result that is negative or no whole number.
  Count evaluate(const Variables& variables) const;

  const std::string& text() const { return text_; }

  struct Program;

 private:
  std::string text_;
  std::shared_ptr<const Program> program_;
};

/// A benchmark name's arguments: `m:64` gives m, and the Nth all-digit segment gives argN.
Variables name_arguments(std::string_view name);

}  // namespace flopgate
