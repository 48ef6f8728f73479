#include "flops/models/model.hpp"

#include "flops/count.hpp"

namespace flopgate {

std::string describe(const Mask& mask) {
  if (mask.kind == Mask::kWindow) return "window of " + Count(mask.keys).grouped();
  if (mask.kind == Mask::kChunked) return "chunks of " + Count(mask.keys).grouped();
  return mask.kind == Mask::kCausal ? "causal" : "no mask";
}

}  // namespace flopgate
