#include "verdict/moved_functions.hpp"

#include <algorithm>
#include <cmath>

#include "text/quantity.hpp"
#include "verdict/judge_executed.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kFunctionsListed = 5;
constexpr double kLeastShareListed = 0.001;

std::vector<FunctionChange> most_moved(const Execution& base, const Execution& head) {
  std::map<std::string, std::pair<double, double>> functions;
  for (const auto& [name, count] : base.by_function) functions[name].first = std::round(count);
  for (const auto& [name, count] : head.by_function) functions[name].second = std::round(count);
  std::multimap<double, FunctionChange, std::greater<>> by_move;
  for (const auto& [name, counts] : functions) {
    const double move = std::abs(counts.second - counts.first);
    if (move <= kLeastShareListed * base.instructions) continue;
    by_move.insert(
        {move, {name, *Count::from_double(counts.first), *Count::from_double(counts.second)}});
  }
  std::vector<FunctionChange> changes;
  for (const auto& [move, change] : by_move) {
    if (changes.size() < kFunctionsListed) changes.push_back(change);
  }
  return changes;
}

}  // namespace

void explain_moves(const Subject& subject, std::vector<Check>& checks) {
  if (!subject.both_ran() || subject.base->executions.empty() || subject.head->executions.empty())
    return;
  const Execution& base = subject.base->executions.back();
  const Execution& head = subject.head->executions.back();
  const double ratio = ratio_of(base.instructions, head.instructions);
  const bool instructions_moved = std::abs(ratio - 1) > kExecutedSlack;
  for (Check& check : checks) {
    const bool moved = check.status == Status::kWorse || check.status == Status::kBetter ||
                       check.status == Status::kChanged || check.status == Status::kAccepted ||
                       (check.metric == Metric::kInstructions && instructions_moved);
    if (!moved) continue;
    check.functions = most_moved(base, head);
    if (check.metric == Metric::kTime && !instructions_moved) {
      check.add_detail("the instructions did not move (" + format_change(ratio) +
                       "), so look to memory access, waiting or code layout");
    }
  }
}

}  // namespace flopgate
