#pragma once

#include "measure/method.hpp"
#include "measure/survey.hpp"
#include "stats/stopping_rule.hpp"

namespace flopgate {

struct PairOfResults {
  Result base;
  Result head;
  Sampling kind;

  bool ran() const { return base.outcome == Outcome::kRan && head.outcome == Outcome::kRan; }
};

/// Launches a benchmark that ran on both sides, a pair at a time, varying all that might favour
/// one.
class PairLauncher {
 public:
  PairLauncher(const Subject& subject, const Harnesses& harnesses);

  /// How sampling starts.
  Sampling first_kind() const { return on_one_core_ ? Sampling::kShared : Sampling::kAlone; }

  /// The time that counts.
  double Run::*clock() const {
    return on_one_core_ ? &Run::cpu_nanoseconds : &Run::real_nanoseconds;
  }

  /// Sides that fail on a shared core may be competing for a port, a lock or memory, and are
  /// launched again in turn. The result says so, and earlier shared samples are then void.
  PairOfResults launch(Sampling kind);

  std::size_t pairs() const { return pairs_; }

 private:
  const Subject& subject_;
  const Harnesses& harnesses_;
  bool on_one_core_;
  Priority priority_;
  SampleLength length_;
  std::size_t pairs_ = 0;
  bool may_repeat_ = true;  ///< After a fault of the machine.
};

}  // namespace flopgate
