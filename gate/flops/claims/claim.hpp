// What a project's own calculator says of a model, compared with the analytical count.
#pragma once

#include <map>

#include "flops/models/model_flops.hpp"

namespace flopgate {

/// The components that a calculator printed, each a decimal number as it was written.
using ModelClaim = std::map<Component, std::string>;

/// Finds the JSON object among the lines that a calculator printed; throws Error if none has a
/// component, or if a component is no number or is given twice. Of kSizes, only `sizes` are read.
ModelClaim parse_claim(std::string_view output, const std::vector<Component>& sizes = {});

struct ClaimFinding {
  Component component = Component::kTotal;
  Count analytical;
  std::optional<Count> claimed;  ///< To the nearest whole number; nothing if it is negative.
  double ratio = 0;              ///< Claimed over analytical.
  bool holds = false;
  /// For a claim that does not hold and equals a known mistake's count within the tolerance:
  /// "attention matches chunked layers counted as global". Otherwise empty.
  std::string mistake;
};

/// One finding for each claimed component; `tolerance` is a share of the analytical count.
std::vector<ClaimFinding> judge_claim(const ModelClaim& claim, const Model& model,
                                      const Workload& workload, double tolerance);

/// A warning for each window or chunk of the model that none of the workloads is longer than.
Strings short_length_warnings(const Model& model, const std::vector<Workload>& workloads);

}  // namespace flopgate
