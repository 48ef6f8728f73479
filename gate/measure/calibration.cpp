#include "measure/calibration.hpp"

#include <algorithm>

#include "measure/pair_launcher.hpp"
#include "measure/scheduler.hpp"
#include "stats/calibration.hpp"
#include "verdict/gauges.hpp"
#include "verdict/judge.hpp"

namespace flopgate {
namespace {

// Fewer say little about noise, and more add little.
constexpr std::size_t kFewestCalibrationPairs = 20;
constexpr std::size_t kMostCalibrationPairs = 150;

class CalibrationSeries : public Series {
 public:
  CalibrationSeries(Subject& sampled, const Harnesses& harnesses, double seconds,
                    std::vector<Calibrated>& results)
      : Series(sampled),
        launcher_(sampled, harnesses),
        kind_(launcher_.first_kind()),
        seconds_(seconds),
        results_(results) {}

  bool sample() override {
    PairOfResults pair = launcher_.launch(kind_);
    if (!pair.ran()) {
      return give_up(*subject.head,
                     std::move(pair.head.outcome == Outcome::kRan ? pair.base : pair.head));
    }
    if (pair.kind != kind_) pairs_ = {};
    kind_ = pair.kind;
    pairs_.add(median(figures_of({}, pair.base.runs, launcher_.clock())),
               median(figures_of({}, pair.head.runs, launcher_.clock())));
    if (pairs_.size() < kFewestCalibrationPairs) return true;
    if (subject.seconds < seconds_ && pairs_.size() < kMostCalibrationPairs) return true;

    Calibrated& result =
        results_.emplace_back(Calibrated{.id = subject.id(),
                                         .method = method_name(kind_),
                                         .current_tolerance = subject.policy.tolerance});
    if (const auto found = smallest_tolerance(pairs_, pairs_.size(), subject.may_use_device())) {
      result.tolerance = found->tolerance;
      result.seconds =
          subject.seconds * static_cast<double>(found->pairs) / static_cast<double>(pairs_.size());
    }
    return false;
  }

 private:
  PairLauncher launcher_;
  Sampling kind_;
  double seconds_;
  std::vector<Calibrated>& results_;
  Pairs pairs_;
};

void require_all_ran(const std::vector<Subject>& subjects, const Sides& sides) {
  for (const Subject& subject : subjects) {
    if (!subject.head || subject.head->ran()) continue;
    const Check check = judge(subject, sides).front();
    if (check.status == Status::kError) throw Error("{}: {}", check.id.name, check.detail);
  }
}

}  // namespace

std::vector<Calibrated> calibrate(std::vector<Subject>& subjects, const Sides& sides,
                                  const Harnesses& harnesses, double seconds_each,
                                  Progress& progress) {
  require_all_ran(subjects, sides);
  std::vector<Calibrated> results;
  std::vector<std::unique_ptr<Series>> all;
  for (Subject& subject : subjects) {
    if (!subject.both_ran()) continue;
    all.push_back(std::make_unique<CalibrationSeries>(subject, harnesses, seconds_each, results));
  }
  if (all.empty()) throw Error("nothing was calibrated: no selected benchmark runs");
  sample_until_settled(std::move(all), std::numeric_limits<double>::infinity(), progress);
  require_all_ran(subjects, sides);
  std::ranges::sort(results, {}, &Calibrated::id);
  return results;
}

}  // namespace flopgate
