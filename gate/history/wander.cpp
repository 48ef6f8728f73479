// A shuffle breaks up slow moves of a machine's speed, so they are measured apart: by how much the
// means of neighbouring windows differ. A step spoils only the windows that it lies in.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "history/levels.hpp"

namespace flopgate {

Wander::Wander(const std::vector<double>& scores) : sums_(scores.size() + 1) {
  constexpr double kDeviationsOfProof = 3.5;
  std::partial_sum(scores.begin(), scores.end(), sums_.begin() + 1);
  const double alone = swing(1);
  for (std::size_t window = 2; window <= widest(); window *= 2) {
    const double error =
        std::sqrt(2.0 * static_cast<double>(window) / static_cast<double>(scores.size()));
    is_present_ = is_present_ || swing(window) > alone * (1 + kDeviationsOfProof * error);
  }
}

// Wider windows are too few to measure, or hold the steps themselves.
std::size_t Wander::widest() const {
  constexpr std::size_t kLeastWindows = 16;
  constexpr std::size_t kWidest = 128;
  return std::clamp<std::size_t>(sums_.size() / kLeastWindows, 1, kWidest);
}

// It is 1 for independent scores.
double Wander::swing(std::size_t window) const {
  double squares = 0;
  double count = 0;
  for (std::size_t i = 0; i + 2 * window < sums_.size(); i += window / 4 + 1) {
    const double difference = sums_[i + 2 * window] - 2 * sums_[i + window] + sums_[i];
    squares += difference * difference;
    ++count;
  }
  return count == 0 ? 0 : squares / count / static_cast<double>(2 * window);
}

double Wander::at(std::size_t figures) const {
  return std::max(swing(std::clamp<std::size_t>(figures, 1, widest())), 1.0);
}

}  // namespace flopgate
