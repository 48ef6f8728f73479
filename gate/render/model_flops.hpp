// What `flopgate flops` prints.
#pragma once

#include <optional>
#include <string>

#include "flops/models/model_flops.hpp"

namespace flopgate {

struct FlopsReport {
  std::string file;
  Model model;
  Workload workload;
  ModelFlops flops;
  std::optional<Utilisation> utilisation;
};

/// A table by component and kind of layer, and what is left out.
std::string render_flops_table(const FlopsReport& report);

/// Counts are decimal strings.
std::string render_flops_json(const FlopsReport& report);

}  // namespace flopgate
