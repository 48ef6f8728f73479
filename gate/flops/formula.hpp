#pragma once

#include <memory>
#include <string>

#include "flops/count.hpp"
#include "flops/variables.hpp"

namespace flopgate {

/// An arithmetic expression, evaluated in exact rationals: + - * / ^, brackets, decimal numbers,
/// variables, and the functions of functions.hpp.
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

}  // namespace flopgate
