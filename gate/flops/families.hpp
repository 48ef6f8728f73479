#pragma once

#include <span>
#include <string_view>

#include "flops/hf_stack.hpp"

namespace flopgate {

/// How to read the configs of one `model_type`.
struct Family {
  std::string_view type;
  Stack (*read_layers)(HfConfig&);        ///< Everything but the masks, which it leaves causal.
  void (*read_masks)(HfConfig&, Stack&);  ///< Used unless the config has `layer_types`.
};

std::span<const Family> families();

}  // namespace flopgate
