// Splits a series where its level shifts, and finds each shift's size and place.
#include "history/levels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace flopgate {
namespace {

// Fewer figures on a side than give this say nothing of their machine's noise.
constexpr double kLeastWeight = 1.5;

// A second test, for a restless series. Distances have heavy tails, so they must show far more.
constexpr double kRiskByRank = 0.05;
constexpr double kRiskByDistance = 1e-9;

// One machine's figures before a split and after it, each sorted.
using Halves = std::array<std::vector<double>, 2>;

// Of the machines that have figures on both sides.
std::map<std::size_t, Halves> halves_at(LogTimes times, std::size_t split) {
  std::map<std::size_t, Halves> machines;
  for (std::size_t i = 0; i < times.size(); ++i) {
    machines[times[i].machine][i < split ? 0 : 1].push_back(times[i].value);
  }
  std::erase_if(machines, [](auto& one) { return one.second[0].empty() || one.second[1].empty(); });
  for (auto& [machine, halves] : machines) {
    for (std::vector<double>& half : halves) std::sort(half.begin(), half.end());
  }
  return machines;
}

double quantile_of(const std::vector<double>& sorted, double share) {
  return sorted[static_cast<std::size_t>(share * static_cast<double>(sorted.size()))];
}

// As many figures of one mean would be as precise as the difference of the two.
double weight_of(const Halves& halves) {
  const auto before = static_cast<double>(halves[0].size());
  const auto after = static_cast<double>(halves[1].size());
  return before * after / (before + after);
}

// The median of the differences across the split, as Hodges and Lehmann take it. A difference of
// medians would jump between bands.
double size_of(const std::map<std::size_t, Halves>& machines) {
  const auto quantiles_of = [](const std::vector<double>& sorted) {
    constexpr std::size_t kMostQuantiles = 13;
    std::vector<double> some(std::min(sorted.size(), kMostQuantiles));
    for (std::size_t i = 0; i < some.size(); ++i)
      some[i] = sorted[(2 * i + 1) * sorted.size() / (2 * some.size())];
    return some;
  };
  std::vector<std::pair<double, double>> differences;
  double half = 0;
  for (const auto& [machine, halves] : machines) {
    const std::vector<double> earlier = quantiles_of(halves[0]);
    const std::vector<double> later = quantiles_of(halves[1]);
    const double weight = weight_of(halves) / static_cast<double>(earlier.size() * later.size());
    for (const double before : earlier) {
      for (const double after : later) differences.emplace_back(after - before, weight);
    }
    half += weight_of(halves) / 2;
  }
  std::sort(differences.begin(), differences.end());
  for (const auto& [difference, weight] : differences) {
    if ((half -= weight) <= 0) return difference;
  }
  return 0;
}

// Each machine's deviation, on the side where it is larger.
ByMachine deviations_of(const std::map<std::size_t, Halves>& machines) {
  constexpr double kDeviationsInMiddleTwoThirds = 1.93;
  ByMachine deviations;
  for (const auto& [machine, halves] : machines) {
    if (weight_of(halves) < kLeastWeight) continue;
    double& deviation = deviations[machine] = kLeastNoise;
    for (const std::vector<double>& half : halves) {
      const double spread = quantile_of(half, 5.0 / 6) - quantile_of(half, 1.0 / 6);
      deviation = std::max(deviation, spread / kDeviationsInMiddleTwoThirds);
    }
  }
  return deviations;
}

// The square of the standard errors by which so many figures on each side of a split differ.
double contrast_across(LogTimes times, std::size_t split, std::size_t window,
                       const ByMachine& deviations) {
  const auto machines = halves_at(times.subspan(split - window, 2 * window), window);
  double precision = 0;
  for (const auto& [machine, halves] : machines) {
    if (deviations.contains(machine)) {
      precision += weight_of(halves) / std::pow(deviations.at(machine), 2);
    }
  }
  return std::pow(size_of(machines), 2) * precision;
}

// How far from `value` one must go to meet an eighth of the figures, itself apart. The further, the
// thinner they lie there, whatever their bands and tails.
double reach_in(const std::vector<double>& sorted, double value, bool is_among) {
  const std::size_t count = std::min(sorted.size() / 8 + (is_among ? 2 : 1), sorted.size());
  std::size_t low = 0;
  for (std::size_t high = sorted.size() - count; low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (value - sorted[middle] > sorted[middle + count] - value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::max(value - sorted[low], sorted[low + count - 1] - value) + kLeastNoise / 4;
}

struct Likelihood {
  std::size_t split;
  double log;
};

// Of each split near this one, by which side each figure looks like.
std::vector<Likelihood> likelihoods_near(LogTimes times, std::size_t split) {
  constexpr std::size_t kNear = 300;
  constexpr std::size_t kFewestToPool = 6;
  constexpr std::size_t kFewestForShapes = 100;
  constexpr double kMostFromOneFigure = 6;
  constexpr double kSharpness = 1.25;  // a reach grows more slowly than a density falls
  const std::size_t start = split - std::min(split, kNear);
  const std::size_t end = std::min(split + kNear, times.size());
  const auto machines = halves_at(times.subspan(start, end - start), split - start);
  // Moved onto one level, both sides show the shape of the noise. A step may change that shape too,
  // which only many figures can tell.
  const double size = size_of(machines);
  std::map<std::size_t, std::vector<double>> pooled;
  for (const auto& [machine, halves] : machines) {
    std::vector<double>& both = pooled[machine] = halves[0];
    for (const double after : halves[1]) both.push_back(after - size);
    std::inplace_merge(both.begin(), both.begin() + std::ssize(halves[0]), both.end());
  }
  std::vector<Likelihood> all;
  double log = 0;
  for (std::size_t i = start; i < end; ++i) {
    if (i > start && times[i].commit != times[i - 1].commit) all.push_back({i, log});
    const auto own = machines.find(times[i].machine);
    if (own == machines.end()) continue;
    const double value = times[i].value;
    const auto odds_in = [&](const auto& before, const auto& after, double moved) {
      return reach_in(after, value - moved, i >= split) / reach_in(before, value, i < split);
    };
    const Halves& halves = own->second;
    const std::vector<double>& both = pooled.at(own->first);
    double odds = both.size() < kFewestToPool ? 1 : odds_in(both, both, size);
    if (both.size() >= kFewestForShapes && weight_of(halves) >= kLeastWeight) {
      odds = std::sqrt(odds * odds_in(halves[0], halves[1], 0));
    }
    log += std::clamp(kSharpness * std::log(odds), -kMostFromOneFigure, kMostFromOneFigure);
  }
  return all;
}

// Of equally likely ones, the nearest.
std::size_t likeliest_split(LogTimes times, std::size_t split) {
  constexpr int kMostRounds = 4;
  for (int round = 0; round < kMostRounds; ++round) {
    const std::vector<Likelihood> all = likelihoods_near(times, split);
    const auto best = std::ranges::max_element(
        all, {}, [&](const Likelihood& one) { return std::pair(one.log, one.split == split); });
    if (best == all.end() || best->split == split) break;
    split = best->split;
  }
  return split;
}

std::vector<ShiftPlace> places_near(LogTimes times, std::size_t split) {
  constexpr double kNegligible = 15;
  const std::vector<Likelihood> all = likelihoods_near(times, split);
  if (all.empty()) return {{times[split].commit - 1, times[split].commit, 1}};
  const double most = std::ranges::max(all, {}, &Likelihood::log).log;
  std::vector<ShiftPlace> places;
  double sum = 0;
  for (const auto& [at, log] : all) {
    if (log < most - kNegligible) continue;
    places.push_back({times[at - 1].commit, times[at].commit, std::exp(log - most)});
    sum += places.back().weight;
  }
  for (ShiftPlace& place : places) place.weight /= sum;
  return places;
}

class Segmentation {
 public:
  explicit Segmentation(LogTimes times) : times_(times) {}

  LevelShifts run() {
    propose();
    if (edges_.size() == 2) return {};
    for (std::size_t i = 1; i + 1 < edges_.size(); ++i) weigh(i);
    const std::vector<Edge> proposed = edges_;
    while (drop_weak_splits()) continue;
    const bool has_usual =
        std::ranges::any_of(edges_, [&](auto& edge) { return is_usual(edge, proposed); });
    if (edges_.size() == 2) return {.is_restless = creeps_};
    double by_rank = 0;
    double by_distance = 0;
    if (has_usual || creeps_) {
      const Cut clearest = clearest_cut(times_);
      by_rank = chance_among_own_moves(rank_scores(times_), clearest);
      by_distance = chance_among_own_moves(distance_scores(times_), clearest);
    }
    const bool is_habit = has_usual && std::min(by_rank, by_distance) > kFalseChangeRisk;
    LevelShifts found{.is_restless = is_habit || creeps_};
    // Where slow spells come at random, a few fall together, and then look like a step.
    if (found.is_restless && by_rank > kRiskByRank && by_distance > kRiskByDistance) return found;
    for (std::size_t i = 1; i + 1 < edges_.size(); ++i) {
      if (is_habit && is_usual(edges_[i], proposed)) continue;
      found.shifts.push_back({edges_[i].size, std::max(edges_[i].found_by, edges_[i].chance),
                              places_near(around(i), split_in(i))});
    }
    return found;
  }

 private:
  struct Edge {
    std::size_t at;
    double found_by = 0;  ///< The chance of the search that proposed it.
    bool is_weighed = false;
    // Between its neighbours:
    double size = 0;
    double shuffled = 0;  ///< The chance of it, if the figures are independent.
    bool is_clean = false;
    bool is_slope = false;                    ///< A straight line fits better.
    std::map<std::size_t, double> contrasts;  ///< By the figures taken on each side.
    double chance = 0;                        ///< Given the wander too.

    double weakness() const { return is_clean && chance == shuffled ? 0 : chance; }
  };

  // Whether the series has made many moves of about this size.
  static bool is_usual(const Edge& edge, const std::vector<Edge>& all) {
    constexpr std::ptrdiff_t kMany = 12;
    return edge.size != 0 && std::ranges::count_if(all, [&](const Edge& other) {
                               return 2 * std::abs(other.size) >= std::abs(edge.size);
                             }) >= kMany;
  }

  LogTimes between(std::size_t start, std::size_t end) const {
    return times_.subspan(start, end - start);
  }
  LogTimes around(std::size_t edge) const {
    return between(edges_[edge - 1].at, edges_[edge + 1].at);
  }
  std::size_t split_in(std::size_t edge) const { return edges_[edge].at - edges_[edge - 1].at; }

  static CleanRuns splits_in(LogTimes part) {
    const Cut cut = clearest_cut(part);
    if (cut.chance > kFalseChangeRisk) return clean_runs(part).value_or(CleanRuns{});
    if (cut.from == 0) return {{likeliest_split(part, cut.to)}, cut.chance};
    const std::size_t from = likeliest_split(part.first(cut.to), cut.from);
    return {{from, from + likeliest_split(part.subspan(from), cut.to - from)}, cut.chance};
  }

  // Splits the series, and then its parts, for as long as a shuffle would not do as well. In a flat
  // series only the first search counts.
  void propose() {
    std::map<std::size_t, double> chances = {{0, 0}, {times_.size(), 0}};
    for (std::vector<Cut> parts = {{0, times_.size()}}; !parts.empty();) {
      const Cut part = parts.back();
      parts.pop_back();
      const CleanRuns found = splits_in(between(part.from, part.to));
      std::size_t start = part.from;
      for (std::size_t at : found.starts) {
        for (at += part.from; at > start && times_[at].commit == times_[at - 1].commit;) --at;
        if (at == start) continue;
        chances[at] = found.chance;
        parts.push_back({std::exchange(start, at), at});
      }
      if (start > part.from) parts.push_back({start, part.to});
    }
    for (const auto& [at, chance] : chances) edges_.push_back({at, chance});
  }

  void weigh(std::size_t place) {
    Edge& edge = edges_[place];
    const LogTimes part = around(place);
    edge.at = edges_[place - 1].at + likeliest_split(part, split_in(place));
    const auto machines = halves_at(part, split_in(place));
    edge.size = size_of(machines);
    edge.shuffled = chance_of_split(part, split_in(place));
    const Cut cut{0, split_in(place)};
    const auto prefers_slope = [&](const Scores& scores) {
      return contrast_of_slope(scores) > contrast_of(scores, cut);
    };
    edge.is_slope = prefers_slope(rank_scores(part)) && prefers_slope(distance_scores(part));
    edge.contrasts.clear();
    const auto clean = edge.shuffled > kFalseChangeRisk ? clean_runs(part) : std::nullopt;
    edge.is_clean = clean && clean->starts.size() == 1 &&
                    part[clean->starts[0]].commit == times_[edge.at].commit;
    if (edge.is_clean) edge.shuffled = clean->chance;
    edge.is_weighed = true;
  }

  // What is left between the splits is the series' noise.
  Wander wander_left() const {
    std::vector<double> scores;
    for (std::size_t i = 1; i < edges_.size(); ++i) {
      const Scores part = rank_scores(between(edges_[i - 1].at, edges_[i].at));
      scores.insert(scores.end(), part.values.begin(), part.values.end());
    }
    return Wander(scores);
  }

  // A step is sudden: over some number of figures, it must stand out from the moves that the
  // series makes over as many elsewhere.
  double chance_by_wander(std::size_t place, const Wander& wander) {
    constexpr double kLooks = 50;
    constexpr std::size_t kLeastWindow = 3;
    std::map<std::size_t, double>& contrasts = edges_[place].contrasts;
    if (contrasts.empty()) {
      const std::size_t split = split_in(place);
      const ByMachine deviations = deviations_of(halves_at(around(place), split));
      for (std::size_t window = std::min({split, split_in(place + 1), wander.widest()});
           window >= kLeastWindow; window /= 2) {
        contrasts[window] = contrast_across(around(place), split, window, deviations);
      }
    }
    double least = 1;
    for (const auto& [window, contrast] : contrasts) {
      const double looks =
          kLooks * static_cast<double>(times_.size()) / static_cast<double>(window);
      least = std::min(least, looks * std::exp(-contrast / wander.at(window) / 2));
    }
    return least;
  }

  // Drops those that are weaker than their neighbours, which may gain by it.
  bool drop_weak_splits() {
    for (std::size_t i = 1; i + 1 < edges_.size(); ++i) {
      if (!edges_[i].is_weighed) weigh(i);
    }
    const Wander wander = wander_left();
    creeps_ = wander.is_present();
    for (std::size_t i = 1; i + 1 < edges_.size(); ++i) {
      Edge& edge = edges_[i];
      edge.chance = edge.is_slope ? 1 : edge.shuffled;
      if (creeps_) edge.chance = std::max(edge.chance, chance_by_wander(i, wander));
    }
    std::vector<Edge> kept = {edges_.front()};
    for (std::size_t i = 1; i < edges_.size(); ++i) {
      const bool follows_a_gap = kept.back().at != edges_[i - 1].at;
      const double weakness = edges_[i].weakness();
      if (!follows_a_gap && weakness > kFalseChangeRisk && weakness >= edges_[i + 1].weakness()) {
        kept.back().is_weighed = false;
        continue;
      }
      kept.push_back(edges_[i]);
      if (follows_a_gap) kept.back().is_weighed = false;
    }
    return std::exchange(edges_, kept).size() != kept.size();
  }

  // That the clearest thing found is no more than the series does all the time, steps included.
  double chance_among_own_moves(const Scores& scores, const Cut& clearest) const {
    const Wander wander(scores.values);
    const auto chance_of = [&](const Cut& cut) {
      const std::size_t inside = cut.to - cut.from;
      const double widening = wander.at(std::min(inside, times_.size() - inside));
      return looks_for(scores, cut) * std::exp(-contrast_of(scores, cut) / widening / 2);
    };
    double least = chance_of(clearest);
    for (std::size_t i = 1; i + 1 < edges_.size(); ++i) {
      least = std::min(
          {least, chance_of({0, edges_[i].at}), chance_of({edges_[i].at, edges_[i + 1].at})});
    }
    return least;
  }

  LogTimes times_;
  std::vector<Edge> edges_;  ///< The start, the splits and the end.
  bool creeps_ = false;
};

}  // namespace

LevelShifts find_level_shifts(LogTimes times) {
  return Segmentation(times).run();
}

}  // namespace flopgate
