#include "measure/paired_timing.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "measure/method.hpp"
#include "measure/scheduler.hpp"
#include "stats/stopping_rule.hpp"
#include "system/machine.hpp"
#include "verdict/gauges.hpp"

namespace flopgate {
namespace {

// The base ran once already, and giving up on it would excuse the head.
constexpr int kBaseFailuresBorne = 3;

// One gauge's figures, a pair of launches at a time.
class Track {
 public:
  explicit Track(Gauge gauge) : gauge_(std::move(gauge)) {}

  const Gauge& gauge() const { return gauge_; }
  std::optional<Sampling> wants() const { return wants_; }

  Reading add(Sampling kind, double base, double head, double risk) {
    figures(kind).base.push_back(base);
    figures(kind).head.push_back(head);
    (kind == Sampling::kShared ? ratios_.shared : ratios_.alone).push_back(ratio_of(base, head));

    const Band band = band_of(gauge_, median(figures(kind).base));
    const Conclusion conclusion = conclude(ratios_, band, risk);
    wants_ = conclusion.next;
    const Figures& basis = figures(conclusion.basis);
    const bool shared = conclusion.basis == Sampling::kShared;
    Reading reading{
        .base = median(basis.base),
        .head = median(basis.head),
        .estimate = conclusion.estimate,
        .method = std::string(name_of(shared ? Method::kSharedCore : Method::kAlternating)),
        .samples = basis.base.size()};
    // Two medians taken apart would carry the noise that pairing cancels.
    if (reading.base > 0 && std::isfinite(reading.estimate.ratio)) {
      reading.head = reading.base * reading.estimate.ratio;
    }
    return reading;
  }

 private:
  struct Figures {
    std::vector<double> base;
    std::vector<double> head;
  };

  Figures& figures(Sampling kind) { return figures_.at(static_cast<std::size_t>(kind)); }

  Gauge gauge_;
  std::array<Figures, 2> figures_;
  Ratios ratios_;
  std::optional<Sampling> wants_ = Sampling::kAlone;
};

class PairedSeries : public Series {
 public:
  PairedSeries(Subject& subject, std::vector<Track> tracks, const Harnesses& harnesses, double risk)
      : subject_(subject),
        tracks_(std::move(tracks)),
        harnesses_(harnesses),
        risk_(risk),
        on_one_core_(shares_a_core(subject)),
        next_(on_one_core_ ? Sampling::kShared : Sampling::kAlone) {}

  const std::string& name() const override { return subject_.id().name; }

  bool sample() override {
    auto [base, head] = launch_pair();
    if (head.outcome != Outcome::kRan) return give_up(*subject_.head, std::move(head));
    if (base.outcome != Outcome::kRan) {
      return ++base_failures_ <= kBaseFailuresBorne || give_up(*subject_.base, std::move(base));
    }
    // The judge sees these runs too, and so learns whether a claimed count repeats.
    if (pairs_ <= 3) subject_.head->result.runs.push_back(head.runs.front());

    const Sampling taken = next_;
    const auto clock = on_one_core_ ? &Run::cpu_nanoseconds : &Run::real_nanoseconds;
    bool open = false;
    for (Track& track : tracks_) {
      if (!track.wants()) continue;
      const std::vector<double> before = figures_of(track.gauge(), base.runs, clock);
      const std::vector<double> after = figures_of(track.gauge(), head.runs, clock);
      if (after.empty()) return give_up(*subject_.head, std::move(head));
      if (!before.empty()) {
        subject_.readings[track.gauge().counter] =
            track.add(taken, median(before), median(after), risk_);
      }
      open = open || track.wants();
      next_ = track.wants().value_or(next_);
    }
    return open;
  }

 private:
  bool give_up(Benchmark& side, Result result) {
    side.result = std::move(result);
    subject_.readings.clear();
    return false;
  }

  std::pair<Result, Result> launch_pair() {
    LaunchOptions options = sampling_options(subject_, !on_one_core_);
    options.shares_core = next_ == Sampling::kShared;
    options.padding = padding_for(pairs_);
    if (on_one_core_) {
      const std::vector<int> cores = allowed_cores();
      options.core = cores[pairs_ / 2 % cores.size()];
    }
    const bool base_first = pairs_++ % 2 == 0;
    const auto start = [&](bool base) {
      return base ? Launch(harnesses_.base, *subject_.base, options)
                  : Launch(harnesses_.head, *subject_.head, options);
    };

    std::pair<Result, Result> results;
    Launch first = start(base_first);
    if (!options.shares_core) results.first = first.finish().result;
    Launch second = start(!base_first);
    if (options.shares_core) results.first = first.finish().result;
    results.second = second.finish().result;
    if (!base_first) std::swap(results.first, results.second);
    return results;
  }

  Subject& subject_;
  std::vector<Track> tracks_;
  const Harnesses& harnesses_;
  double risk_;
  bool on_one_core_;
  Sampling next_;
  std::size_t pairs_ = 0;
  int base_failures_ = 0;
};

}  // namespace

void time_in_pairs(std::vector<Subject>& subjects, const Sides& sides, const Harnesses& harnesses,
                   Progress& progress) {
  const double risk = risk_per_gauge(subjects, sides);
  std::vector<std::unique_ptr<Series>> all;
  for (Subject& subject : subjects) {
    if (!subject.both_ran()) continue;
    const Result& base = subject.base->result;
    const Result& head = subject.head->result;
    std::vector<Track> tracks;
    for (const Gauge& gauge : gauges_of(subject, sides)) {
      if (figures_of(gauge, base.runs).empty() || figures_of(gauge, head.runs).empty()) continue;
      if (const auto obstacle = obstacle_to(gauge, base, head)) {
        subject.readings[gauge.counter] = {.obstacle = *obstacle};
      } else {
        tracks.emplace_back(gauge);
      }
    }
    if (tracks.empty()) continue;
    all.push_back(std::make_unique<PairedSeries>(subject, std::move(tracks), harnesses, risk));
  }
  sample_until_settled(std::move(all), sides.base.config.time.budget_seconds, progress);
}

}  // namespace flopgate
