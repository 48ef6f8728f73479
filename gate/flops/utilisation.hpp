// Model FLOPs utilisation: the share of the devices' peak that a step's count comes to.
#pragma once

#include <string_view>

#include "flops/count.hpp"

namespace flopgate {

struct Utilisation {
  double step_seconds = 0;
  Count devices{1};
  double peak = 0;  ///< FLOP/s of one device.

  /// FLOP/s of one device, if they all share `flops` in a step.
  double achieved(const Count& flops) const {
    return flops.to_double() / step_seconds / devices.to_double();
  }

  double share(const Count& flops) const { return achieved(flops) / peak; }
};

/// "989 TFLOP/s", "989T" or "9.89e14", in FLOP/s; throws Error for anything else, and for a bare
/// number so small that its unit must be missing.
double parse_flop_rate(std::string_view text);

}  // namespace flopgate
