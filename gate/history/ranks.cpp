// Permutation tests, with bounds on their tails in place of trials.
#include <algorithm>
#include <cmath>

#include "history/levels.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kLeastRun = 3;

using Places = std::vector<std::size_t>;

// Each machine's places in `times`.
std::vector<Places> places_by_machine(LogTimes times) {
  std::map<std::size_t, std::size_t> numbers;
  std::vector<Places> places;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const auto [number, is_new] = numbers.try_emplace(times[i].machine, numbers.size());
    if (is_new) places.emplace_back();
    places[number->second].push_back(i);
  }
  return places;
}

using ValueAndPlace = std::pair<double, std::size_t>;

// Calls `score` with each machine's figures, the least first, and the list to write scores to.
template <typename Score>
Scores scores_by(LogTimes times, Score score) {
  Scores scores{std::vector<double>(times.size()), Places(times.size()), {}};
  for (const Places& places : places_by_machine(times)) {
    std::vector<ValueAndPlace> sorted;
    sorted.reserve(places.size());
    for (const std::size_t place : places) {
      sorted.emplace_back(times[place].value, place);
      scores.machines[place] = scores.counts.size();
    }
    std::sort(sorted.begin(), sorted.end());
    score(sorted, scores.values);
    scores.counts.push_back(static_cast<double>(places.size()));
  }
  return scores;
}

// The sum of the scores in a moving cut, and its variance over all shuffles.
class Window {
 public:
  explicit Window(const Scores& scores) : scores_(scores), inside_(scores.counts.size()) {}

  Window(const Scores& scores, const Cut& cut) : Window(scores) {
    for (std::size_t i = cut.from; i < cut.to; ++i) move(i, 1);
  }

  // A figure enters with 1, and leaves with -1.
  void move(std::size_t figure, double way) {
    const std::size_t machine = scores_.machines[figure];
    const double all = scores_.counts[machine];
    const double before = inside_[machine];
    const double after = inside_[machine] += way;
    sum_ += way * scores_.values[figure];
    variance_ += (after * (all - after) - before * (all - before)) * (all + 1) / (all * all);
    fewer_ += std::min(after, all - after) - std::min(before, all - before);
  }

  double contrast() const { return fewer_ < kLeastRun ? 0 : sum_ * sum_ / variance_; }

  // Of ranks: minus the logarithm of the chance of such a sum. Two bounds hold: the normal one, and
  // Chernoff's for uniform draws, which is far sharper for a few figures at one extreme.
  double surprise() const {
    const double mean_square = sum_ * sum_ / (3 * fewer_ * fewer_);
    return std::max(contrast() / 2, fewer_ * (mean_square / 2 - std::log1p(-mean_square)));
  }

 private:
  const Scores& scores_;
  std::vector<double> inside_;
  double sum_ = 0;
  double variance_ = 0;
  double fewer_ = 0;  ///< The figures on each machine's smaller side.
};

class CutSearch {
 public:
  explicit CutSearch(LogTimes times) : times_(times), scores_(rank_scores(times)) {}

  Cut run() {
    Window start(scores_);
    const double looks = std::log(looks_for(scores_, {0, 1}));
    for (std::size_t to = 1; to < times_.size(); ++to) {
      start.move(to - 1, 1);
      consider(start, 0, to, looks);
    }
    for (std::size_t length = kLeastRun; 3 * length < 2 * times_.size(); length += length / 2) {
      slide(length);
    }
    best_.chance = std::exp(-best_surprise_);
    return best_;
  }

 private:
  void slide(std::size_t length) {
    Window window(scores_, {0, length});
    const double looks = std::log(looks_for(scores_, {1, 1 + length}));
    for (std::size_t from = 1; from + length < times_.size(); ++from) {
      window.move(from - 1, -1);
      window.move(from + length - 1, 1);
      consider(window, from, from + length, looks);
    }
  }

  bool starts_commit(std::size_t at) const {
    return at == 0 || times_[at].commit != times_[at - 1].commit;
  }

  void consider(const Window& window, std::size_t from, std::size_t to, double log_looks) {
    constexpr double kLeastContrast = 7;  // spares most logarithms
    if (window.contrast() < kLeastContrast || !starts_commit(from) || !starts_commit(to)) return;
    const double surprise = window.surprise() - log_looks;
    if (surprise <= best_surprise_) return;
    best_surprise_ = surprise;
    best_ = {from, to};
  }

  LogTimes times_;
  Scores scores_;
  Cut best_;
  double best_surprise_ = 0;
};

struct BandRun {
  double least;
  double most;
  double figures = 0;
  double runs = 1;
};

double log_factorial(double count) {
  return std::lgamma(count + 1);
}

// That a shuffle leaves the bands in so few runs. Runs whose values overlap are of one band.
double chance_of_runs(std::vector<BandRun> runs) {
  std::ranges::sort(runs, {}, &BandRun::least);
  std::vector<BandRun> bands;
  double figures = 0;
  for (const BandRun& run : runs) {
    figures += run.figures;
    if (bands.empty() || run.least > bands.back().most + kLeastNoise) {
      bands.push_back(run);
    } else {
      BandRun& band = bands.back();
      band = {band.least, std::max(band.most, run.most), band.figures + run.figures, band.runs + 1};
    }
  }
  double log_chance = log_factorial(static_cast<double>(runs.size())) - log_factorial(figures);
  for (const BandRun& band : bands) {
    log_chance += log_factorial(band.figures) + log_factorial(band.figures - 1) -
                  log_factorial(band.figures - band.runs) - log_factorial(band.runs - 1) -
                  log_factorial(band.runs);
  }
  return std::exp(log_chance);
}

std::optional<CleanRuns> clean_runs_at(LogTimes times, const Places& places) {
  constexpr double kUsualMovesInAJump = 5;
  std::vector<double> moves;
  for (std::size_t i = 1; i < places.size(); ++i) {
    moves.push_back(std::abs(times[places[i]].value - times[places[i - 1]].value));
  }
  std::vector<double> sorted = moves;
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, middle);
  const double jump = kUsualMovesInAJump * std::max(*middle, kLeastNoise);
  CleanRuns found{};
  std::vector<BandRun> runs;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const double value = times[places[i]].value;
    if (i == 0 || moves[i - 1] > jump) {
      if (i > 0) found.starts.push_back(places[i]);
      runs.push_back({value, value});
    }
    BandRun& run = runs.back();
    run = {std::min(run.least, value), std::max(run.most, value), run.figures + 1};
  }
  if (runs.size() < 2 || std::ranges::min(runs, {}, &BandRun::figures).figures < kLeastRun)
    return {};
  found.chance = chance_of_runs(std::move(runs));
  return found;
}

}  // namespace

Scores rank_scores(LogTimes times) {
  return scores_by(times, [](const std::vector<ValueAndPlace>& sorted, std::vector<double>& to) {
    const auto count = static_cast<double>(sorted.size());
    for (std::size_t first = 0, end = 0; first < sorted.size(); first = end) {
      while (end < sorted.size() && sorted[end].first == sorted[first].first) ++end;
      const double score = std::sqrt(3.0) * (static_cast<double>(first + end) / count - 1);
      for (std::size_t i = first; i < end; ++i) to[sorted[i].second] = score;
    }
  });
}

Scores distance_scores(LogTimes times) {
  return scores_by(times, [](const std::vector<ValueAndPlace>& sorted, std::vector<double>& to) {
    const std::size_t drawn_in = std::min(sorted.size() / 20, kLeastRun - 1);
    const auto count = static_cast<double>(sorted.size());
    double mean = 0;
    for (const auto& [value, place] : sorted) {
      to[place] = std::clamp(value, sorted[drawn_in].first, sorted.rbegin()[drawn_in].first);
      mean += to[place] / count;
    }
    double variance = kLeastNoise * kLeastNoise;
    for (const auto& [value, place] : sorted) variance += std::pow(to[place] -= mean, 2) / count;
    for (const auto& [value, place] : sorted) to[place] /= std::sqrt(variance);
  });
}

double contrast_of(const Scores& scores, const Cut& cut) {
  return Window(scores, cut).contrast();
}

double contrast_of_slope(const Scores& scores) {
  std::vector<double> middles(scores.counts.size());
  for (std::size_t i = 0; i < scores.values.size(); ++i) {
    middles[scores.machines[i]] += static_cast<double>(i) / scores.counts[scores.machines[i]];
  }
  double sum = 0;
  double variance = 0;
  for (std::size_t i = 0; i < scores.values.size(); ++i) {
    const double place = static_cast<double>(i) - middles[scores.machines[i]];
    sum += place * scores.values[i];
    variance += place * place;
  }
  return variance > 0 ? sum * sum / variance : 0;
}

// The factors make the chances hold for independent figures, which the tests check.
double looks_for(const Scores& scores, const Cut& cut) {
  constexpr double kLooksAtSplits = 6;
  constexpr double kLooksAtStretches = 60;
  const std::size_t length = scores.values.size();
  if (cut.from > 0 && cut.to < length) {
    return kLooksAtStretches * static_cast<double>(length) / static_cast<double>(cut.to - cut.from);
  }
  // Machines that came one after another are each searched by themselves.
  double looks = 1;
  for (const double count : scores.counts) looks += kLooksAtSplits * std::log(count);
  return looks;
}

Cut clearest_cut(LogTimes times) {
  return CutSearch(times).run();
}

double chance_of_split(LogTimes times, std::size_t split) {
  const Scores scores = rank_scores(times);
  const Window window(scores, {0, split});
  if (window.contrast() == 0) return 1;
  return std::min(looks_for(scores, {0, split}) * std::exp(-window.surprise()), 1.0);
}

std::optional<CleanRuns> clean_runs(LogTimes times) {
  // Noise seldom makes clean bands at all, so this may be more than kFalseChangeRisk.
  constexpr double kMostChance = 0.01;
  std::vector<Places> machines = places_by_machine(times);
  std::erase_if(machines, [](const Places& places) { return places.size() < 2 * kLeastRun; });
  for (const Places& places : machines) {
    std::optional<CleanRuns> found = clean_runs_at(times, places);
    if (found && (found->chance *= static_cast<double>(machines.size())) <= kMostChance) {
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace flopgate
