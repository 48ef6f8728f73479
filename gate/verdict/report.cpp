#include "verdict/report.hpp"

#include <algorithm>
#include <array>

namespace flopgate {

bool fails_gate(const Check& check, bool strict) {
  if (check.advisory) return false;
  if (check.status == Status::kInconclusive) return strict && !check.base_broken;
  return check.status == Status::kWorse || check.status == Status::kChanged ||
         check.status == Status::kRemoved;
}

Verdict verdict_of(const Report& report) {
  const auto any = [&](auto holds) { return std::ranges::any_of(report.checks, holds); };
  if (!report.errors.empty() || any([](const Check& c) { return c.status == Status::kError; })) {
    return Verdict::kError;
  }
  return any([&](const Check& c) { return fails_gate(c, report.strict); }) ? Verdict::kFail
                                                                           : Verdict::kPass;
}

std::string_view name_of(Metric metric) {
  constexpr std::array kNames = {"time",    "flops",          "claimed_flops",
                                 "counter", "executed_flops", "instructions"};
  return kNames.at(static_cast<std::size_t>(metric));
}

std::string_view name_of(Status status) {
  constexpr std::array kNames = {"same",  "better",  "worse",   "changed",  "inconclusive",
                                 "added", "removed", "skipped", "accepted", "error"};
  return kNames.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array kNames = {"pass", "fail", "error"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

}  // namespace flopgate
