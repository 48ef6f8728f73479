#pragma once

#include <vector>

#include "verdict/model_subject.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// What a side counts and claims.
ModelCounts counts_of(const ModelSide& side);

/// Holds each component against the baselines, and each claimed one against its count.
std::vector<Check> judge_models(const std::vector<ModelSubject>& subjects, const Sides& sides);

}  // namespace flopgate
