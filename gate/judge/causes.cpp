// Puts the difference between two profiles down to functions.
#include <algorithm>
#include <cmath>

#include "judge/checks.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kMostCauses = 5;
constexpr double kLeastShareOfGain = 0.05;
// Standard errors by which a sampled gain must exceed nothing.
constexpr double kLeastSureness = 3;
constexpr std::size_t kMostStacks = 300;
constexpr std::size_t kDeepestShown = 60;

double total_of(const CallProfile& profile) {
  double total = 0;
  for (const CallStack& stack : profile.stacks) total += stack.amount;
  return total;
}

// A profile, and what turns its amounts into the check's unit.
struct Scaled {
  const CallProfile& profile;
  double factor;

  double variance_of(double amount) const {
    const double total = factor * total_of(profile);
    return profile.samples == 0 ? 0
                                : amount * (total - amount) / static_cast<double>(profile.samples);
  }
};

// The innermost function that changed answers for all that it calls: it may call that more often,
// or have had it inlined before. Where none changed, the innermost of the project's own answers.
std::size_t blamed_in(const std::vector<const CodePlace*>& stack) {
  for (const Edit edit : {Edit::kChanged, Edit::kSame, Edit::kOneSide}) {
    for (std::size_t i = stack.size(); i-- > 0;) {
      if (stack[i]->edit == edit) return i;
    }
  }
  return stack.size() - 1;
}

// The innermost of the project's own functions that it calls, or else the first of a library.
std::string callee_of(const std::vector<const CodePlace*>& stack, std::size_t blamed) {
  std::size_t callee = blamed + 1;
  for (std::size_t i = callee; i < stack.size(); ++i) {
    if (stack[i]->edit != Edit::kForeign) callee = i;
  }
  const bool is_another =
      callee < stack.size() && stack[callee]->function != stack[blamed]->function;
  return is_another ? stack[callee]->function : "";
}

struct Gains {
  Cause cause;
  std::map<std::string, double> by_callee;
  std::map<int, double> by_line;   // by its hash
  std::map<int, CodePlace> lines;  // of the head
};

using GainsByFunction = std::map<std::pair<std::string, Activity>, Gains>;

void add_gains(const Scaled& side, bool is_head, GainsByFunction& all) {
  for (const CallStack& sampled : side.profile.stacks) {
    std::vector<const CodePlace*> stack;
    for (const int place : sampled.places) stack.push_back(&side.profile.places[place]);
    const std::size_t blamed = blamed_in(stack);
    CodePlace line = *stack[blamed];
    Gains& gains = all[{line.function, sampled.activity}];
    gains.cause.function = line.function;
    gains.cause.activity = sampled.activity;
    gains.cause.changed |= line.edit == Edit::kChanged || line.edit == Edit::kOneSide;
    for (std::size_t i = blamed + 1; i < stack.size(); ++i) {
      if (stack[i]->line_differs) line = *stack[i];
    }
    const double amount = side.factor * sampled.amount;
    (is_head ? gains.cause.head : gains.cause.base) += amount;
    gains.by_callee[callee_of(stack, blamed)] += is_head ? amount : -amount;
    gains.by_line[line.line_hash] += is_head ? amount : -amount;
    if (is_head && !line.file.empty()) gains.lines.emplace(line.line_hash, line);
  }
}

Cause cause_from(const Gains& gains) {
  Cause cause = gains.cause;
  const double gain = cause.head - cause.base;
  const auto callee =
      std::ranges::max_element(gains.by_callee, {}, [](auto& one) { return one.second; });
  if (callee->second > gain / 2) cause.callee = callee->first;
  // Optimised code spreads a cost over the lines around it, so an edited one goes first.
  std::pair best(false, 0.0);
  for (const auto& [hash, place] : gains.lines) {
    const double own = gains.by_line.at(hash);
    const std::pair rank(place.line_differs && own > gain / 10, own);
    if (rank <= best) continue;
    best = rank;
    std::tie(cause.inlined, cause.file, cause.line) =
        std::tie(place.inlined, place.file, place.line);
  }
  return cause;
}

std::vector<Cause> causes_between(const Scaled& base, const Scaled& head) {
  GainsByFunction all;
  add_gains(base, false, all);
  add_gains(head, true, all);
  std::vector<Cause> causes;
  double net = 0;
  double gained = 0;
  for (const auto& [function, gains] : all) {
    const double gain = gains.cause.head - gains.cause.base;
    const double variance = base.variance_of(gains.cause.base) + head.variance_of(gains.cause.head);
    net += gain;
    if (gain <= kLeastSureness * std::sqrt(std::max(variance, 0.0))) continue;
    gained += gain;
    causes.push_back(cause_from(gains));
  }
  for (Cause& cause : causes) cause.share = (cause.head - cause.base) / std::max(net, gained);
  std::ranges::stable_sort(causes, std::greater(), &Cause::share);
  while (causes.size() > kMostCauses ||
         (causes.size() > 1 && causes.back().share < kLeastShareOfGain)) {
    causes.pop_back();
  }
  return causes;
}

Strings functions_of(const CallStack& stack, const CallProfile& profile) {
  Strings names;
  for (const int place : stack.places) {
    const std::string& name = profile.places[place].function;
    // Recursion would make a stack of each depth.
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  if (names.size() > kDeepestShown)
    names.erase(names.begin() + kDeepestShown / 2, names.end() - kDeepestShown / 2);
  if (stack.activity != Activity::kRunning)
    names.push_back(fmt::format("({})", name_of(stack.activity)));
  return names;
}

std::vector<StackChange> stacks_between(const Scaled& base, const Scaled& head) {
  std::map<Strings, StackChange> merged;
  for (const Scaled* side : {&base, &head}) {
    for (const CallStack& stack : side->profile.stacks) {
      StackChange& change = merged[functions_of(stack, side->profile)];
      (side == &base ? change.base : change.head) += side->factor * stack.amount;
    }
  }
  std::vector<StackChange> stacks;
  stacks.reserve(merged.size());
  for (const auto& [functions, change] : merged)
    stacks.push_back({functions, change.base, change.head});
  if (stacks.size() <= kMostStacks) return stacks;
  std::ranges::stable_sort(stacks, std::greater(), [](auto& one) { return one.base + one.head; });
  StackChange rest{{"(rarer stacks)"}};
  for (; stacks.size() >= kMostStacks; stacks.pop_back()) {
    rest.base += stacks.back().base;
    rest.head += stacks.back().head;
  }
  stacks.push_back(rest);
  return stacks;
}

// A profile gives shares. The timing, which is surer, says how long each side takes in all.
void explain_time(Check& check, const CallProfile& base, const CallProfile& head) {
  const auto* before = std::get_if<double>(&check.base);
  if (before == nullptr || !check.ratio || base.stacks.empty() || head.stacks.empty()) return;
  std::vector<double> ratios = {*check.ratio};
  // Set-up has not slowed with the rest, so there the launches' own lengths say more.
  if (base.includes_set_up || head.includes_set_up) {
    ratios.insert(ratios.begin(),
                  std::min(std::max(total_of(head) / total_of(base), 1.0), ratios[0]));
  }
  for (const double ratio : ratios) {
    const Scaled scaled_base{base, *before / total_of(base)};
    const Scaled scaled_head{head, *before * ratio / total_of(head)};
    check.causes = causes_between(scaled_base, scaled_head);
    check.stacks = stacks_between(scaled_base, scaled_head);
    if (!check.causes.empty()) return;
  }
  check.add_detail("in its profile no function stands out");
}

}  // namespace

void add_causes(const BenchmarkPair& pair, std::vector<Check>& checks) {
  for (Check& check : checks) {
    if (check.status != Status::kWorse || !pair.both_ran() ||
        !pair.base->profiles.contains(check.metric) ||
        !pair.head->profiles.contains(check.metric)) {
      continue;
    }
    const CallProfile& base = pair.base->profiles.at(check.metric);
    const CallProfile& head = pair.head->profiles.at(check.metric);
    if (check.metric == Metric::kTime) {
      explain_time(check, base, head);
    } else {
      check.causes = causes_between({base, 1}, {head, 1});
    }
  }
}

}  // namespace flopgate
