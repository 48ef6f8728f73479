#pragma once

#include <string_view>

#include "flops/model.hpp"

namespace flopgate {

/// The model of a Hugging Face config.json; throws Error for an unknown family or a missing key.
Model read_hf_model(std::string_view text);

}  // namespace flopgate
