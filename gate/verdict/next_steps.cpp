#include "verdict/next_steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "text/glob.hpp"
#include "text/shell.hpp"

namespace flopgate {
namespace {

constexpr const char* kIfIntended = "if it is intended, commit the result of";

std::string only(const Check& check) {
  return shell_word(glob_escape(check.id.name));
}

// The change with the tolerance on top, so that the next measurement fits too.
std::string room_for(const Check& check) {
  const double change = std::max(*check.ratio, 1 / *check.ratio);
  return fmt::format("{:.0f}%", std::ceil((change * (1 + check.tolerance.value_or(0)) - 1) * 100));
}

bool needs_advice(const Check& check) {
  Check binding = check;
  binding.advisory = false;
  return check.status == Status::kError || fails_gate(binding, true);
}

// The base, as that outlives a squash or a rebase of the change.
std::string next_reference(const Report& report) {
  const std::string& base = report.base.commit;
  return base.empty() || base == report.reference.commit ? "HEAD" : base.substr(0, 12);
}

std::vector<NextStep> steps_for(const Check& check, const Commands& commands,
                                const Report& report) {
  const std::string again = fmt::format("{} --filter {}", commands.check, only(check));
  if (check.status == Status::kError) return {{"mend it, then run", again}};
  if (check.metric == Metric::kDrift) {
    const std::string move = commands.accept + " --reference " + next_reference(report);
    if (!check.ratio) return {{"to measure from a later commit, commit the result of", move}};
    return {{"to reproduce it", again}, {"to accept all drift so far, commit the result of", move}};
  }
  if (check.expected && check.metric == Metric::kExecutedFlops) {
    return {{"correct the kernel or the formula, then run", again}};
  }
  if (check.expected && check.id.executable.empty()) {
    return {
        {"correct the calculator, or give the model its convention with pairs, then run", again}};
  }
  if (check.expected) return {{"correct the counter or the formula, then run", commands.accept}};
  if (check.status == Status::kInconclusive) {
    if (commands.against_stored && is_gauge(check) && check.samples == 0) {
      return {{"to store timings here", commands.accept + " --timings"}};
    }
    return {{"to measure it by itself", again}};
  }
  if (check.status == Status::kRemoved || !is_gauge(check)) {
    return {{kIfIntended, commands.accept}};
  }
  std::vector<NextStep> steps = {{"to reproduce it", again}};
  if (commands.against_stored) {
    steps.push_back({kIfIntended, commands.accept + " --timings"});
  } else if (check.ratio > 0) {
    const std::string counter =
        check.counter.empty() ? "" : " --counter " + shell_word(check.counter);
    steps.push_back(
        {kIfIntended, fmt::format("{} --slower {}{} --by {} --reason 'WHY'", commands.accept,
                                  only(check), counter, room_for(check))});
  }
  return steps;
}

}  // namespace

void add_next_steps(Report& report, const Commands& commands) {
  for (Check& check : report.checks) {
    if (needs_advice(check)) check.next = steps_for(check, commands, report);
  }
}

void add_next_steps_for_files(Report& report, const std::string& compare) {
  for (Check& check : report.checks) {
    if (!needs_advice(check)) continue;
    if (check.status == Status::kRemoved && check.metric == Metric::kTime) {
      check.next = {{"if it was renamed, give it a rule with an alias and run",
                     compare + " --config flopgate.toml"}};
    } else if (check.status == Status::kError || !is_gauge(check)) {
      check.next = {{"mend it, make the file again and run", compare}};
    } else {
      check.next = {
          {"to measure it in pairs, in the repository", "flopgate check --filter " + only(check)}};
    }
  }
}

}  // namespace flopgate
