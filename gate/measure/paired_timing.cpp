#include "measure/paired_timing.hpp"

#include <algorithm>
#include <cmath>

#include "measure/pair_launcher.hpp"
#include "measure/scheduler.hpp"
#include "verdict/gauges.hpp"

namespace flopgate {
namespace {

// In a row. The base is not the change's fault, and it ran once already.
constexpr int kBaseFailuresBorne = 3;

// Identical executables can differ only through a library or a data file, so five pairs within the
// tolerance are enough.
constexpr double kMissRiskIfIdentical = 0.08;

// One gauge's evidence.
struct Track {
  Gauge gauge;
  Evidence evidence;
  std::optional<Sampling> wants;

  Reading add(double base, double head, const Risks& risks) {
    Pairs& pairs = evidence.of(*wants);
    pairs.add(base, head);
    const Conclusion conclusion = conclude(evidence, band_of(gauge, median(pairs.bases())), risks);
    wants = conclusion.next;
    const Pairs& basis = evidence.of(conclusion.basis);
    Reading reading{.base = median(basis.bases()),
                    .head = median(basis.heads()),
                    .estimate = conclusion.estimate,
                    .method = method_name(conclusion.basis),
                    .samples = basis.size()};
    // Two medians taken apart would carry the noise that pairing cancels.
    if (reading.base > 0 && std::isfinite(reading.estimate.ratio)) {
      reading.head = reading.base * reading.estimate.ratio;
    }
    return reading;
  }
};

class PairedSeries : public Series {
 public:
  PairedSeries(Subject& sampled, std::vector<Gauge> gauges, const Harnesses& harnesses, Risks risks)
      : Series(sampled), gauges_(std::move(gauges)), launcher_(sampled, harnesses), risks_(risks) {
    restart(launcher_.first_kind());
  }

  bool sample() override {
    const Sampling kind = *tracks_.front().wants;
    PairOfResults results = launcher_.launch(kind);
    if (results.kind != kind) restart(results.kind);
    if (!results.ran()) return bear(std::move(results));
    base_failures_ = 0;
    // The judge sees these runs too, and so learns whether a claimed count repeats.
    if (launcher_.pairs() <= 3) subject.head->result.runs.push_back(results.head.runs.front());

    for (Track& track : tracks_) {
      if (track.wants != results.kind) continue;
      const auto base = figures_of(track.gauge, results.base.runs, launcher_.clock());
      const auto head = figures_of(track.gauge, results.head.runs, launcher_.clock());
      if (head.empty()) return give_up(*subject.head, std::move(results.head));
      if (base.empty()) continue;
      subject.readings[track.gauge.counter] =
          track.add(median(base) * scale_of_base(track.gauge, results.base, results.head),
                    median(head), risks_);
    }
    std::erase_if(tracks_, [](const Track& track) { return !track.wants; });
    return !tracks_.empty();
  }

 private:
  void restart(Sampling kind) {
    tracks_.clear();
    // A counter may come from the benchmark's own wall clock, which sharing a core would double.
    for (const Gauge& gauge : gauges_) {
      tracks_.push_back({gauge, {}, gauge.counter.empty() ? kind : Sampling::kAlone});
    }
  }

  bool bear(PairOfResults failed) {
    if (failed.head.outcome != Outcome::kRan) return give_up(*subject.head, std::move(failed.head));
    return ++base_failures_ <= kBaseFailuresBorne || give_up(*subject.base, std::move(failed.base));
  }

  std::vector<Gauge> gauges_;
  std::vector<Track> tracks_;
  PairLauncher launcher_;
  Risks risks_;
  int base_failures_ = 0;
};

// Those that both sides have a figure for. Any other that cannot be compared gets its reading here.
std::vector<Gauge> comparable_gauges(Subject& subject, const Sides& sides) {
  const Result& base = subject.base->result;
  const Result& head = subject.head->result;
  std::vector<Gauge> gauges;
  for (const Gauge& gauge : gauges_of(subject, sides)) {
    if (subject.readings.contains(gauge.counter) || figures_of(gauge, base.runs).empty() ||
        figures_of(gauge, head.runs).empty())
      continue;
    if (const auto obstacle = obstacle_to(gauge, base, head)) {
      subject.readings[gauge.counter] = {.obstacle = *obstacle};
    } else {
      gauges.push_back(gauge);
    }
  }
  return gauges;
}

}  // namespace

void time_in_pairs(std::vector<Subject>& subjects, const Sides& sides, const Harnesses& harnesses,
                   Progress& progress) {
  const double false_alarm_risk = risk_per_gauge(subjects, sides);
  std::map<std::pair<fs::path, fs::path>, bool> identical;
  std::vector<std::unique_ptr<Series>> all;
  for (Subject& subject : subjects) {
    if (!subject.both_ran()) continue;
    std::vector<Gauge> gauges = comparable_gauges(subject, sides);
    if (gauges.empty()) continue;
    const fs::path base =
        harnesses.of_base(*subject.base).command_for(subject.base->id).arguments[0];
    const fs::path head = harnesses.head.command_for(subject.head->id).arguments[0];
    const auto [known, is_new] = identical.try_emplace({base, head});
    if (is_new) known->second = same_content(base, head);
    const Risks risks{false_alarm_risk, known->second ? kMissRiskIfIdentical : kMissRisk,
                      subject.may_use_device()};
    all.push_back(std::make_unique<PairedSeries>(subject, std::move(gauges), harnesses, risks));
  }
  sample_until_settled(std::move(all), budget_of(sides), progress);
}

}  // namespace flopgate
