#pragma once

#include "flops/models/model.hpp"
#include "text/toml_table.hpp"

namespace flopgate {

/// The most bytes in a model's file, or in what a calculator prints. Real ones have thousands.
inline constexpr std::size_t kLargestModelText = std::size_t{16} << 20;

/// The largest dimension of a model.
inline constexpr Size kLargestSize = 1'000'000'000'000;

/// Reads a description in TOML if `file` ends in .toml, and otherwise a Hugging Face config.json;
/// throws Error, naming the file and the key, for whatever it would have to guess.
Model parse_model(std::string_view text, const std::string& file);

/// The model of a Hugging Face config.json; throws Error for an unknown family or a missing key.
Model read_hf_model(std::string_view text);

}  // namespace flopgate
