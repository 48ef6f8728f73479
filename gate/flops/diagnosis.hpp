#pragma once

#include <string>

#include "flops/exact.hpp"
#include "flops/model_flops.hpp"

namespace flopgate {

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
