// Ways in which calculators go wrong.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "flops/exact.hpp"
#include "flops/models/model_flops.hpp"
#include "flops/models/products.hpp"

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

struct ClaimedFigure {
  Component component = Component::kTotal;
  Rational value;
  Rational tolerance;

  bool matches(const Rational& count) const { return abs(value - count) <= tolerance * count; }
};

/// Names the mistake or the convention whose count comes nearest to a wrong figure, if that is
/// within the tolerance; otherwise it gives an empty string.
std::string diagnose(const ClaimedFigure& figure, const Model& model, const Workload& workload);

}  // namespace flopgate
