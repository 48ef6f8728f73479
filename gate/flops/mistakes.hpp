// Ways in which calculators go wrong.
#pragma once

#include <span>
#include <string_view>

#include "flops/products.hpp"

namespace flopgate {

/// All that a count follows from.
struct Calculation {
  Model model;
  Workload workload;
  HalfPairs count_halves = half_pairs;
  Rational attention_factor = 1;
  Rational weights_factor = 1;

  Rational result(Component component) const;
};

struct Mistake {
  std::string_view name;  ///< It completes "attention matches ...".
  void (*make)(Calculation&);
};

/// Of two that give the same count, the likelier comes first.
std::span<const Mistake> known_mistakes();

}  // namespace flopgate
