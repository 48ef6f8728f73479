// Holding the head's figures, one from each launch, against timings stored for a machine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verdict/subject.hpp"

namespace flopgate {

/// Why there is no stored timing to hold this gauge against, if there is none.
std::optional<std::string> obstacle_to_stored(const Subject& subject, const Gauge& gauge,
                                              const Sides& sides, const std::string& machine);

/// What the figures show. They fail only against the far end of the stored interval.
Reading read_against_stored(const Subject& subject, const Gauge& gauge,
                            const std::vector<double>& figures, const Sides& sides,
                            const std::string& machine, double false_alarm_risk);

/// What to store for these figures: the timing already stored, unless they prove it out of date.
StoredTiming timing_to_store(const Subject& subject, const Gauge& gauge,
                             const std::vector<double>& figures, const Sides& sides,
                             const std::string& machine);

}  // namespace flopgate
