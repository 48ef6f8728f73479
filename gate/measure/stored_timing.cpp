#include "measure/stored_timing.hpp"

#include <functional>
#include <set>
#include <utility>

#include "measure/method.hpp"
#include "measure/scheduler.hpp"
#include "system/machine.hpp"
#include "verdict/gauges.hpp"
#include "verdict/stored_readings.hpp"

namespace flopgate {
namespace {

// Enough for an interval that a few disturbed launches do not widen.
constexpr std::size_t kLaunchesToStore = 24;

// Takes a gauge's figures so far, and says whether it needs more.
using Consumer = std::function<bool(Subject&, const Gauge&, const std::vector<double>&)>;

class SoloSeries : public Series {
 public:
  // The base plays no part in how a launch runs, as it had none in the stored figures.
  SoloSeries(Subject& sampled, const std::vector<Gauge>& gauges, const Harness& harness,
             Consumer consume)
      : Series(sampled),
        harness_(harness),
        options_(SampleLength({.head = sampled.head, .policy = sampled.policy}, false).options()),
        consume_(std::move(consume)) {
    options_.priority = priority_for({.head = sampled.head});
    for (const Gauge& gauge : gauges) open_.push_back({gauge, {}});
  }

  bool sample() override {
    options_.padding = padding_for(launches_++);
    Result result = Launch(harness_, *subject.head, options_).finish().result;
    if (result.outcome != Outcome::kRan && lower_priority(options_.priority)) return true;
    if (std::exchange(may_repeat_, !result.blames_machine) && result.blames_machine) return true;
    for (auto& [gauge, figures] : open_) {
      const std::vector<double> repetitions = figures_of(gauge, result.runs);
      if (result.outcome != Outcome::kRan || repetitions.empty()) {
        return give_up(*subject.head, std::move(result));
      }
      figures.push_back(median(repetitions));
    }
    std::erase_if(open_,
                  [&](const auto& open) { return !consume_(subject, open.first, open.second); });
    return !open_.empty();
  }

 private:
  const Harness& harness_;
  LaunchOptions options_;
  Consumer consume_;
  std::vector<std::pair<Gauge, std::vector<double>>> open_;
  std::size_t launches_ = 0;
  bool may_repeat_ = true;
};

std::vector<Gauge> readable_gauges(const Subject& subject, const Sides& sides) {
  if (!subject.head || !subject.head->ran()) return {};
  std::vector<Gauge> gauges = gauges_of(subject, sides);
  std::erase_if(gauges, [&](const Gauge& gauge) {
    return figures_of(gauge, subject.head->result.runs).empty();
  });
  return gauges;
}

}  // namespace

StoredTimings take_timings(std::vector<Subject>& subjects, const Sides& sides, const Harness& head,
                           Progress& progress) {
  const std::string machine = machine_fingerprint();
  StoredTimings timings;
  const Consumer store = [&](Subject& subject, const Gauge& gauge, const auto& figures) {
    if (figures.size() < kLaunchesToStore) return true;
    timings[{subject.id(), gauge.counter}] =
        timing_to_store(subject, gauge, figures, sides, machine);
    return false;
  };
  std::vector<std::unique_ptr<Series>> all;
  for (Subject& subject : subjects) {
    const std::vector<Gauge> gauges = readable_gauges(subject, sides);
    if (!gauges.empty()) all.push_back(std::make_unique<SoloSeries>(subject, gauges, head, store));
  }
  sample_until_settled(std::move(all), std::numeric_limits<double>::infinity(), progress);
  return timings;
}

Strings time_against_stored(std::vector<Subject>& subjects, const Sides& sides, const Harness& head,
                            Progress& progress) {
  const std::string machine = machine_fingerprint();
  const double risk = risk_per_gauge(subjects, sides);
  std::set<std::string> notes;
  const Consumer read = [&](Subject& subject, const Gauge& gauge, const auto& figures) {
    const Reading reading = read_against_stored(subject, gauge, figures, sides, machine, risk);
    subject.readings[gauge.counter] = reading;
    return reading.estimate.finding == Finding::kUndecided;
  };
  std::vector<std::unique_ptr<Series>> all;
  for (Subject& subject : subjects) {
    std::vector<Gauge> gauges = readable_gauges(subject, sides);
    std::erase_if(gauges, [&](const Gauge& gauge) {
      const auto obstacle = obstacle_to_stored(subject, gauge, sides, machine);
      if (obstacle && subject.base) notes.insert("the base is timed instead where " + *obstacle);
      return obstacle.has_value();
    });
    if (!gauges.empty()) all.push_back(std::make_unique<SoloSeries>(subject, gauges, head, read));
  }
  sample_until_settled(std::move(all), budget_of(sides), progress);
  return {notes.begin(), notes.end()};
}

}  // namespace flopgate
