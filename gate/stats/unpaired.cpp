#include "stats/unpaired.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

namespace flopgate {
namespace {

// On a shared machine, nine in ten unpaired runs of one binary agree to within this factor.
constexpr double kUnpairedNoise = 1.2;

double mean_of(const double* first, const double* last) {
  // Summing offsets keeps the mean of equal values exact.
  const auto add_offset = [&](double sum, double value) { return sum + (value - *first); };
  return *first + std::accumulate(first, last, 0.0, add_offset) / static_cast<double>(last - first);
}

// The factor by which the ratio may be off.
double welch_margin(const Summary& base, const Summary& head, double risk) {
  const double base_variance = std::pow(base.standard_error / base.centre, 2);
  const double head_variance = std::pow(head.standard_error / head.centre, 2);
  const double variance = base_variance + head_variance;
  if (variance == 0) return 1;
  const double freedom = 1 / (std::pow(base_variance / variance, 2) / base.degrees_of_freedom +
                              std::pow(head_variance / variance, 2) / head.degrees_of_freedom);
  if (!std::isfinite(freedom)) return std::numeric_limits<double>::infinity();
  // Whole degrees of freedom err on the safe side, and are several times quicker to invert.
  const boost::math::students_t distribution(std::max(1.0, std::floor(freedom + 1e-9)));
  return std::exp(quantile(complement(distribution, risk)) * std::sqrt(variance));
}

}  // namespace

Summary summarise(std::vector<double> values) {
  std::ranges::sort(values);
  const Interval range{values.front(), values.back()};
  const std::size_t n = values.size();
  const std::size_t cut = n / 5;
  const double centre = mean_of(values.data() + cut, values.data() + n - cut);
  if (n == 1) return {centre};

  const Interval kept_range{values[cut], values[n - 1 - cut]};
  for (double& value : values) value = std::clamp(value, kept_range.low, kept_range.high);
  const double clamped_mean = mean_of(values.data(), values.data() + n);
  double squares = 0;
  for (const double value : values) squares += std::pow(value - clamped_mean, 2);
  const auto kept = static_cast<double>(n - 2 * cut);
  return {centre, std::sqrt(squares / (kept * (kept - 1))), kept - 1, range};
}

Summary summarise(double mean, double deviation, double count) {
  // No sample can lie further from the mean than this (Samuelson's inequality).
  const double reach = deviation * (count - 1) / std::sqrt(count);
  return {mean, deviation / std::sqrt(count), count - 1, {mean - reach, mean + reach}};
}

Estimate estimate_unpaired(const Summary& base, const Summary& head, const Band& band,
                           double false_alarm_risk) {
  const double ratio = ratio_of(base.centre, head.centre);
  const Interval gap{ratio_of(base.range.high, head.range.low) / kUnpairedNoise,
                     ratio_of(base.range.low, head.range.high) * kUnpairedNoise};
  const bool repeated = base.degrees_of_freedom > 0 && head.degrees_of_freedom > 0;
  if (!repeated || base.centre <= 0 || head.centre <= 0) {
    Estimate estimate = decide(ratio, gap, {ratio, ratio}, band);
    estimate.interval.reset();
    return estimate;
  }
  const auto interval_at = [&](double risk) {
    const double margin = welch_margin(base, head, risk);
    return Interval{std::max(ratio / margin, gap.low),
                    base.range.low > 0 ? std::min(ratio * margin, gap.high) : ratio * margin};
  };
  const Interval loose = interval_at(kMissRisk);
  return decide(ratio, band.fails(ratio) ? interval_at(false_alarm_risk) : loose, loose, band);
}

}  // namespace flopgate
