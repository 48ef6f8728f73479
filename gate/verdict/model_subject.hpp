#pragma once

#include <optional>
#include <string>

#include "config/model_entry.hpp"
#include "flops/claim.hpp"
#include "verdict/model_case.hpp"

namespace flopgate {

/// What one side says of a model at one length.
struct ModelSide {
  ModelEntry entry;  ///< Without its other workloads.
  Workload workload;
  std::optional<Model> model;  ///< Absent where the base's file cannot be read.
  ModelClaim claim;
  std::string claim_error;  ///< Why the claim's command gave none.
};

/// One case across both sides. Where neither has it, baselines do.
struct ModelSubject {
  ModelCase id;
  std::optional<ModelSide> base;
  std::optional<ModelSide> head;
};

}  // namespace flopgate
