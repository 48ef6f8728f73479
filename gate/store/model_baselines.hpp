// The entries of baselines/models.toml.
#pragma once

#include <map>
#include <string>

#include "text/toml_table.hpp"
#include "verdict/model_case.hpp"

namespace flopgate {

std::map<ModelCase, ModelCounts> read_model_baselines(const TomlTable& top);

std::string model_baselines_text(const std::map<ModelCase, ModelCounts>& models);

}  // namespace flopgate
