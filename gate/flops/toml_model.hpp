#pragma once

#include "flops/model.hpp"
#include "text/toml_table.hpp"

namespace flopgate {

/// The model that a TOML file describes by kinds of layer; throws Error with the file and line.
Model read_toml_model(const TomlTable& top);

}  // namespace flopgate
