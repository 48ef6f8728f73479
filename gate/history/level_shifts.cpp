#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

#include "history/change_points.hpp"

namespace flopgate {
namespace {

double looks_at(std::size_t length) {
  constexpr std::size_t kLeastLength = 200;
  return static_cast<double>(std::max(length, kLeastLength));
}

class Segmentation {
 public:
  // `length` is that of the whole series, of which `times` is one era.
  Segmentation(std::span<const LogTime> times, std::size_t length)
      : times_(times),
        length_(length),
        least_gain_(std::pow(boost::math::erfc_inv(kFalseChangeRisk / looks_at(length)), 2)) {}

  // The offsets only propose splits. Each must then stand with every machine at its own level.
  void split(const ByMachine& offsets) {
    edges_ = {0};
    for (std::size_t at : cheapest_splits(times_, offsets, least_gain_)) {
      while (at > 0 && !starts_commit(at)) --at;
      if (at > edges_.back()) edges_.push_back(at);
    }
    edges_.push_back(times_.size());
    drop_weak_splits();
  }

  ByMachine offsets() const {
    std::vector<LogTime> flattened(times_.begin(), times_.end());
    double level = 0;
    for (std::size_t edge = 1; edge + 1 < edges_.size(); ++edge) {
      level += fit_at(edge).size;
      for (std::size_t i = edges_[edge]; i < edges_[edge + 1]; ++i) flattened[i].value -= level;
    }
    return machine_levels(flattened);
  }

  void add_shifts(std::vector<LevelShift>& found) const {
    for (std::size_t edge = 1; edge + 1 < edges_.size(); ++edge) {
      const StepFit fit = fit_at(edge);
      found.push_back({fit.size, chance_in_series(std::sqrt(2 * fit.gain), length_),
                       places_of(fit, edges_[edge - 1], edges_[edge + 1])});
    }
  }

 private:
  bool starts_commit(std::size_t at) const { return times_[at].commit != times_[at - 1].commit; }

  StepFit fit_at(std::size_t edge) const {
    const std::size_t start = edges_[edge - 1];
    return fit_step(times_.subspan(start, edges_[edge + 1] - start), edges_[edge] - start);
  }

  // Each round drops those that are weaker than their neighbours, which may gain by it.
  void drop_weak_splits() {
    for (std::size_t count = 0; count != edges_.size();) {
      count = edges_.size();
      std::vector<double> gains(count, least_gain_);
      for (std::size_t edge = 1; edge + 1 < count; ++edge) gains[edge] = fit_at(edge).gain;
      std::vector<std::size_t> kept = {0};
      for (std::size_t edge = 1; edge < count; ++edge) {
        const bool goes = gains[edge] < least_gain_ && kept.back() == edges_[edge - 1] &&
                          gains[edge] <= gains[edge + 1];
        if (!goes) kept.push_back(edges_[edge]);
      }
      edges_ = std::move(kept);
    }
  }

  std::vector<ShiftPlace> places_of(const StepFit& fit, std::size_t start, std::size_t end) const {
    constexpr double kNegligible = 15;  // as the logarithm of a likelihood ratio
    std::vector<ShiftPlace> places;
    double evidence = 0;
    for (std::size_t i = start; i < end; ++i) {
      const LogTime& time = times_[i];
      if (i > start && starts_commit(i)) {
        places.push_back({times_[i - 1].commit, time.commit, evidence});
      }
      const double before = fit.before.at(time.machine);
      evidence += loss_of(time, before + fit.size) - loss_of(time, before);
    }
    const double most = std::ranges::max(places, {}, &ShiftPlace::weight).weight;
    std::erase_if(places, [&](const ShiftPlace& p) { return p.weight < most - kNegligible; });
    double sum = 0;
    for (ShiftPlace& place : places) sum += place.weight = std::exp(place.weight - most);
    for (ShiftPlace& place : places) place.weight /= sum;
    return places;
  }

  std::span<const LogTime> times_;
  std::size_t length_;
  double least_gain_;
  std::vector<std::size_t> edges_;  ///< The start, the splits and the end.
};

// The stretches that share no machine. Searched together, a step near the end of one would have to
// pay for a second split, at that end.
std::vector<std::span<const LogTime>> eras_of(std::span<const LogTime> times) {
  std::map<std::size_t, std::size_t> last_figure;
  for (std::size_t i = 0; i < times.size(); ++i) last_figure[times[i].machine] = i;
  std::vector<std::span<const LogTime>> eras;
  for (std::size_t i = 0, start = 0, end = 0; i < times.size(); ++i) {
    end = std::max(end, last_figure.at(times[i].machine));
    if (i < end) continue;
    eras.push_back(times.subspan(start, end + 1 - start));
    start = end + 1;
  }
  return eras;
}

}  // namespace

double chance_in_series(double deviations, std::size_t length) {
  return std::min(looks_at(length) * std::erfc(deviations / std::numbers::sqrt2), 1.0);
}

std::vector<LevelShift> find_level_shifts(std::span<const LogTime> times) {
  std::vector<LevelShift> found;
  for (const std::span<const LogTime> era : eras_of(times)) {
    Segmentation segmentation(era, times.size());
    const ByMachine offsets = rough_offsets(era);
    segmentation.split(offsets);
    if (offsets.size() > 1) segmentation.split(segmentation.offsets());
    segmentation.add_shifts(found);
  }
  return found;
}

}  // namespace flopgate
