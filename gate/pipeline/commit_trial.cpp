#include "pipeline/commit_trial.hpp"

#include <algorithm>

#include "measure/executed_counts.hpp"
#include "measure/paired_timing.hpp"
#include "pipeline/read_side.hpp"
#include "system/interrupt.hpp"
#include "text/printable.hpp"
#include "verdict/judge_gauges.hpp"

namespace flopgate {
namespace {

// The log's path means nothing on another machine.
std::string without_log(std::string_view message) {
  return printable(
      message.substr(0, std::min(message.find('\n'), message.find("; the whole log"))));
}

}  // namespace

std::string BrokenCommit::summary() const {
  const std::string line = without_log(what());
  constexpr std::string_view kHead = "the head ";
  return line.starts_with(kHead) ? "it " + line.substr(kHead.size()) : line;
}

CommitTrial::CommitTrial(Scope scope, const std::optional<std::string>& base,
                         const std::string& commit, Progress& progress)
    : progress_(progress), has_base_(base) {
  scope.revisions = {.base = base.value_or(commit), .head = commit};
  scope.stand_ins = false;
  try {
    trial_.emplace(std::move(scope), report_, progress);
  } catch (const NoMatch&) {
    throw;
  } catch (const CheckoutFailure&) {
    throw;
  } catch (const Error& error) {
    // Until then, only the cache can have failed.
    if (report_.head.commit.empty()) throw;
    throw BrokenCommit(error.what());
  }
  models_ = trial_->claimed_models(progress);
  // A slowdown that was allowed is one all the same.
  trial_->sides().head.baselines.allowances.clear();
  for (Subject& subject : trial_->subjects()) subject.policy.counters.clear();
}

std::optional<std::string> CommitTrial::base_failure() const {
  for (const Breakage& breakage : trial_->sides().breakages) {
    if (breakage.suite == "*") return breakage.reason;
  }
  return std::nullopt;
}

void CommitTrial::keep_only(const std::vector<BenchmarkId>& ids) {
  const auto is_wanted = [&](const std::optional<Benchmark>& side) {
    return side && std::ranges::count(ids, side->id) > 0;
  };
  std::erase_if(trial_->subjects(), [&](const Subject& subject) {
    return !is_wanted(subject.base) && !is_wanted(subject.head);
  });
}

void CommitTrial::time(std::optional<double> tolerance) {
  for (Subject& subject : trial_->subjects()) {
    subject.policy.tolerance = tolerance.value_or(subject.policy.tolerance);
  }
  time_in_pairs(trial_->subjects(), trial_->sides(), trial_->harnesses(), progress_);
}

void CommitTrial::count_executed() {
  flopgate::count_executed(trial_->subjects(), trial_->sides(), trial_->harnesses(), progress_);
}

std::vector<RecordedBenchmark> CommitTrial::figures() {
  throw_if_interrupted();
  std::vector<RecordedBenchmark> all =
      figures_to_record(trial_->subjects(), models_, trial_->sides());
  if (has_base_) return all;
  for (RecordedBenchmark& benchmark : all) {
    benchmark.paired.reset();
    for (RecordedCount& count : benchmark.counts) count.base.reset();
  }
  return all;
}

Strings CommitTrial::mishaps() {
  Strings lines;
  for (const Subject& subject : trial_->subjects()) {
    if (!subject.head || subject.head->ran() || is_skipped(subject.head->result, subject.policy)) {
      continue;
    }
    lines.push_back(subject.id().name + ": " + without_log(subject.head->result.message));
  }
  return lines;
}

Scope with_spare_config(Scope scope, const fs::path& root) {
  if (!fs::exists(root / kConfigFile)) return scope;
  scope.spare_config = read_config(root / kConfigFile, kConfigFile);
  scope.spare_config->models.clear();  // their files came with it
  return scope;
}

}  // namespace flopgate
