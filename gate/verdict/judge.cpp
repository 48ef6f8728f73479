#include "verdict/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "verdict/judge_counts.hpp"
#include "verdict/judge_executed.hpp"
#include "verdict/judge_gauges.hpp"
#include "verdict/moved_functions.hpp"

namespace flopgate {
namespace {

Check judge_removed(const Subject& subject, const Sides& sides) {
  Check check{.detail = "the head no longer has this benchmark"};
  check.status =
      accepts_removal(subject, Metric::kTime, sides) ? Status::kAccepted : Status::kRemoved;
  if (subject.base->ran()) check.base = subject.base->result.runs.front().real_nanoseconds;
  return check;
}

// Where the base cannot run it either no check is lost, so the head may set it aside.
bool is_set_aside(const Subject& subject, const Sides& sides) {
  if (!subject.base || subject.base->result.outcome != subject.head->result.outcome) return false;
  const Policy policy = head_policy_of(subject, sides);
  return !policy.selected ||
         (is_skipped(subject.base->result, policy) && is_skipped(subject.head->result, policy));
}

Check judge_not_run(const Subject& subject, const Sides& sides) {
  const Result& head = subject.head->result;
  if (is_set_aside(subject, sides)) return {.status = Status::kSkipped, .detail = head.message};
  if (!is_skipped(head, subject.policy)) {
    const bool by_itself = head.outcome == Outcome::kErrored;
    return {.detail = by_itself ? "it reported an error: " + head.message : head.message};
  }
  const bool base_is_silent =
      !subject.base || subject.base->result.outcome == Outcome::kUnavailable;
  if (base_is_silent || is_skipped(subject.base->result, subject.policy)) {
    return {.status = Status::kSkipped, .detail = head.message};
  }
  return {.detail = fmt::format(
              "{} at the head but not at the base: {}",
              head.outcome == Outcome::kNoDevice ? "its GPU is missing" : "it is skipped",
              head.message)};
}

// Skipped checks are otherwise listed only on request, and a runner may have lost its GPU.
void note_missing_device(const std::vector<Subject>& subjects, const Sides& sides, Report& report) {
  Strings reasons;
  for (const Subject& subject : subjects) {
    if (subject.head && subject.head->result.outcome == Outcome::kNoDevice &&
        judge_not_run(subject, sides).status == Status::kSkipped) {
      reasons.push_back(subject.head->result.message);
    }
  }
  if (reasons.empty()) return;
  report.notes.push_back(fmt::format("{} skipped, as the GPU is missing here: {}",
                                     counted(reasons.size(), "benchmark"), reasons.front()));
}

void note_aggregates(const std::vector<Subject>& subjects, Report& report) {
  Strings names;
  for (const Subject& subject : subjects) {
    if (subject.head && subject.head->result.only_aggregates) names.push_back(subject.id().name);
  }
  if (names.empty()) return;
  report.notes.push_back(fmt::format(
      "only aggregates are reported for {}, such as {}, and those can hide a repetition's error; "
      "use DisplayAggregatesOnly for ReportAggregatesOnly",
      counted(names.size(), "benchmark"), names.front()));
}

}  // namespace

std::vector<Check> judge(const Subject& subject, const Sides& sides) {
  std::vector<Check> checks;
  if (!subject.head) {
    checks = {judge_removed(subject, sides)};
  } else if (!subject.head->ran()) {
    checks = {judge_not_run(subject, sides)};
  } else {
    checks = judge_gauges(subject, sides);
    std::ranges::move(judge_counts(subject, sides), std::back_inserter(checks));
    std::ranges::move(judge_executed(subject, sides), std::back_inserter(checks));
    explain_moves(subject, checks);
  }
  for (Check& check : checks) {
    check.id = subject.id();
    check.advisory = check.advisory || (subject.policy.advisory && subject.head);
  }
  if (subject.base && subject.base->id.name != subject.id().name) {
    checks.front().add_detail("renamed from " + subject.base->id.name);
  }
  if (subject.base && !subject.base->stand_in.empty()) {
    checks.front().add_detail(fmt::format("{:.7} stands in for the base", subject.base->stand_in));
  }
  return checks;
}

void judge_all(const std::vector<Subject>& subjects, const Sides& sides, Report& report) {
  for (const Subject& subject : subjects) {
    std::ranges::move(judge(subject, sides), std::back_inserter(report.checks));
  }
  note_missing_device(subjects, sides, report);
  note_aggregates(subjects, report);
  // With no baselines to fall back on, a base that did not run excuses nothing.
  require_a_comparison(report, !sides.are_files);
  for (Check& check : report.checks) check.base_broken = check.base_broken && !sides.are_files;
}

}  // namespace flopgate
