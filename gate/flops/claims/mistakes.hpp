// The known ways to get a count wrong.
#pragma once

#include "flops/models/products.hpp"

namespace flopgate {

struct ClaimedFigure {
  Component component = Component::kTotal;
  Rational value;
  Rational tolerance;

  bool matches(const Rational& count) const { return abs(value - count) <= tolerance * count; }
};

/// Names the mistake or the convention whose count comes nearest to a wrong figure of FLOPs, if
/// that is within the tolerance; otherwise it gives an empty string.
std::string diagnose(const ClaimedFigure& figure, const Model& model, const Workload& workload);

}  // namespace flopgate
