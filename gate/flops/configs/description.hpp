// A model in TOML, by kinds of layer. docs/examples/model.toml explains each key.
#pragma once

#include <span>

#include "flops/models/model.hpp"
#include "text/toml_table.hpp"

namespace flopgate {

struct DescriptionKey {
  enum Type {
    kSize,     ///< Left out where it is zero.
    kOrZero,   ///< A size for which zero says something.
    kOn,       ///< False unless it is given.
    kOnOrOff,  ///< A flag for which false says something.
    kText,
  };

  std::string_view name;
  Type type = kSize;
  std::string_view needs = {};  ///< An earlier key, without which this one means nothing.
};

std::span<const DescriptionKey> model_keys();
std::span<const DescriptionKey> vision_keys();
std::span<const DescriptionKey> layer_keys();

/// Throws Error with the file, the line and the key.
Model read_description(const TomlTable& top);

}  // namespace flopgate
