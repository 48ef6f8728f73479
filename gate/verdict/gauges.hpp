#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verdict/subject.hpp"

namespace flopgate {

/// Time, then the counters that the policy gates, each with this change's allowance if it has one.
std::vector<Gauge> gauges_of(const Subject& subject, const Sides& sides);

/// The ratios to a figure of `base` that the gauge lets through, its floor and allowance included.
Band band_of(const Gauge& gauge, double base);

/// The share of the whole check's false-alarm rate that falls to each gauge.
double risk_per_gauge(const std::vector<Subject>& subjects, const Sides& sides);

/// The gauge's figure in each run, time being `clock`. Empty if a run has no finite figure.
std::vector<double> figures_of(const Gauge& gauge, const std::vector<Run>& runs,
                               double Run::*clock = &Run::real_nanoseconds);

/// What the base's figure must be multiplied by, to mean what the head's does.
double scale_of_base(const Gauge& gauge, const Result& base, const Result& head);

/// Why the two sides' figures cannot be held against each other, if they cannot.
std::optional<std::string> obstacle_to(const Gauge& gauge, const Result& base, const Result& head);

}  // namespace flopgate
