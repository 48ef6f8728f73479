#include "pipeline/drift.hpp"

#include <algorithm>

#include "measure/paired_timing.hpp"
#include "pipeline/read_side.hpp"
#include "repo/build.hpp"
#include "text/glob.hpp"
#include "verdict/judge_drift.hpp"
#include "verdict/judge_gauges.hpp"
#include "verdict/pairing.hpp"

namespace flopgate {
namespace {

// What the head runs, but for what this change adds.
bool can_drift(const Subject& subject, const Sides& sides) {
  return subject.head && subject.head->ran() &&
         (subject.base || sides.breakage_of(subject.id()) != nullptr);
}

class DriftMeter {
 public:
  DriftMeter(Trial& trial, Report& report, Progress& progress)
      : trial_(trial),
        report_(report),
        progress_(progress),
        // Half of what base against head has for the total, and half for the change's share.
        sides_{.base = {trial.sides().base.config},
               .head = {trial.sides().head.config},
               .share_of_risk = trial.sides().share_of_risk / 2},
        harnesses_{Harness(*trial.reference()), trial.harnesses().head} {
    for (const Subject& subject : trial.subjects()) {
      if (can_drift(subject, trial.sides())) changes_[subject.id()] = &subject;
    }
  }

  std::vector<Drift> measure() {
    if (changes_.empty()) return {};
    progress_.stage("measuring drift");
    std::vector<Subject> totals = comparable(pair_with_head(list_reference()));
    time_in_pairs(totals, sides_, harnesses_, progress_);
    std::vector<Drift> drifts;
    drifts.reserve(totals.size());
    for (Subject& total : totals) drifts.push_back({*changes_.at(total.id()), std::move(total)});
    time_shares(drifts);
    return drifts;
  }

 private:
  std::vector<Benchmark> list_reference() {
    Workspace& workspace = *trial_.reference();
    Config config = sides_.head.config;
    try {
      if (const fs::path file = workspace.checkout() / kConfigFile; fs::exists(file)) {
        config = read_config(file, fmt::format("the reference's {}", kConfigFile));
      }
      build(workspace, config, BuildMode::kRetrying, progress_);
    } catch (const Error& error) {
      report_.notes.push_back(fmt::format("drift is not measured: {}", error.what()));
      sides_.breakages.push_back({"*", "*", "the reference does not build"});
      return {};
    }
    std::vector<Benchmark> benchmarks;
    for (const Suite& suite : config.suites) {
      if (!trial_.scope().has_suite(suite.name)) continue;
      Harness::Listing listing = harnesses_.base.list(suite);
      std::ranges::move(listing.benchmarks, std::back_inserter(benchmarks));
      listing.failures.merge(listing.without_device);
      for (const auto& [executable, failure] : listing.failures) {
        report_.notes.push_back("the reference does not run: " + failure);
        sides_.breakages.push_back(
            {glob_escape(suite.name), executable, "the reference does not run " + executable});
      }
    }
    trial_.check_executables_differ(harnesses_.base, "reference", report_);
    return benchmarks;
  }

  // All of the head's take part, so that cases which share a name keep their numbers.
  std::vector<Subject> pair_with_head(std::vector<Benchmark> reference) {
    std::vector<Benchmark> head;
    bool has_labels = false;
    for (const Subject& subject : trial_.subjects()) {
      if (!subject.head) continue;
      head.push_back(*subject.head);
      has_labels = has_labels || is_identified_by_label(*subject.head, sides_);
    }
    std::vector<Subject> totals = pair_up(std::move(reference), std::move(head), sides_);
    std::erase_if(totals, [&](const Subject& total) {
      return !total.head &&
             !(has_labels && total.policy.selected && is_identified_by_label(*total.base, sides_));
    });
    survey(totals, sides_, harnesses_, progress_);
    return pair_by_label(std::move(totals), sides_);
  }

  std::vector<Subject> comparable(std::vector<Subject> totals) {
    std::vector<Subject> kept;
    for (Subject& total : totals) {
      if (!total.head || !changes_.contains(total.id())) continue;
      total.policy = drift_policy(changes_.at(total.id())->policy);
      if (total.base) {
        if (is_skipped(total.base->result, total.policy)) continue;
      } else if (const Breakage* breakage = sides_.breakage_of(total.id())) {
        total.readings[""] = {.obstacle = breakage->reason};
      } else {
        continue;
      }
      kept.push_back(std::move(total));
    }
    if (kept.size() < changes_.size()) {
      report_.notes.push_back(
          fmt::format("no drift is known of {} that the reference lacks or skips",
                      counted(changes_.size() - kept.size(), "benchmark")));
    }
    return kept;
  }

  void time_shares(std::vector<Drift>& drifts) {
    std::vector<Drift*> open;
    std::vector<Subject> shares;
    for (Drift& drift : drifts) {
      if (!needs_share(drift, trial_.sides())) continue;
      open.push_back(&drift);
      shares.push_back({drift.change.base, drift.change.head, share_policy(drift.change.policy)});
    }
    if (!shares.empty()) progress_.stage("finding this change's share of the drift");
    time_in_pairs(shares, sides_, trial_.harnesses(), progress_);
    for (std::size_t i = 0; i < open.size(); ++i) open[i]->share = std::move(shares[i]);
  }

  Trial& trial_;
  Report& report_;
  Progress& progress_;
  Sides sides_;  ///< The reference stands for the base, under the base's policy.
  Harnesses harnesses_;
  std::map<BenchmarkId, const Subject*> changes_;
};

}  // namespace

double risk_left_by_drift(const Trial& trial) {
  const bool can_fail =
      trial.reference() != nullptr && trial.sides().base.config.drift.fail != DriftFailure::kNever;
  return can_fail ? 0.5 : 1;
}

void check_drift(Trial& trial, Report& report, Progress& progress) {
  if (trial.reference() == nullptr) return;
  for (const Drift& drift : DriftMeter(trial, report, progress).measure()) {
    report.checks.push_back(judge_drift(drift, trial.sides()));
  }
}

}  // namespace flopgate
