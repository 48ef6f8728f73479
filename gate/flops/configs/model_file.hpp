// Reads a model from any of its formats. All but TOML are first turned into a description in TOML.
#pragma once

#include <functional>

#include "flops/models/model.hpp"
#include "flops/models/workload.hpp"
#include "text/toml_table.hpp"

namespace flopgate {

/// The most bytes in a model's file, or in what a calculator prints. Real ones have thousands.
inline constexpr std::size_t kLargestModelText = std::size_t{16} << 20;

/// The largest dimension of a model.
inline constexpr Size kLargestSize = 1'000'000'000'000;

struct ModelOptions {
  Strings overrides;  ///< Each "key=value".
  Workload workload;  ///< A vision tower and prediction layers are read only if it needs them.
  /// The text of a file that a config refers to, or nothing if there is none.
  std::function<std::optional<std::string>(const std::string& path)> read;
};

struct ModelFile {
  Model model;
  std::string description;  ///< In TOML; it gives the same counts.
  std::string keys_json;    ///< The config's keys as its trainer would see them.
};

/// The ending of `file` gives the format. Throws Error, naming the file and the key, for whatever
/// it would have to guess.
ModelFile read_model_file(std::string_view text, const std::string& file,
                          const ModelOptions& options);

inline Model parse_model(std::string_view text, const std::string& file) {
  return read_model_file(text, file, {}).model;
}

}  // namespace flopgate
