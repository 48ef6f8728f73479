#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "measure/series.hpp"
#include "system/progress.hpp"

namespace flopgate {

/// Samples the open series in turn, so that a noisy spell is spread over all of them, until each is
/// settled or the budget is spent. Without a budget, one is made from what the first round took.
void sample_until_settled(std::vector<std::unique_ptr<Series>> open,
                          std::optional<double> budget_seconds, Progress& progress);

}  // namespace flopgate
