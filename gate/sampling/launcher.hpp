#pragma once

#include <utility>

#include "harness/harness.hpp"

namespace flopgate {

/// Starts benchmark processes. The sampler knows no other way to, so a test can script one.
class Launcher {
 public:
  virtual ~Launcher() = default;

  virtual Launched alone(const Launch& launch) = 0;

  /// Starts the second while the first runs, and waits for both.
  virtual std::pair<Launched, Launched> together(const Launch& first, const Launch& second) = 0;

  /// Whether they are the same bytes.
  virtual bool are_identical(const Program& a, const Program& b) const = 0;

  /// The time that has passed, from any start.
  virtual double seconds() const = 0;
};

class ProcessLauncher : public Launcher {
 public:
  Launched alone(const Launch& launch) override { return RunningLaunch(launch).finish(); }

  std::pair<Launched, Launched> together(const Launch& first, const Launch& second) override {
    RunningLaunch earlier(first);
    RunningLaunch later(second);
    Launched result = earlier.finish();
    return {std::move(result), later.finish()};
  }

  bool are_identical(const Program& a, const Program& b) const override {
    return same_content(a.command.arguments[0], b.command.arguments[0]);
  }

  double seconds() const override { return stopwatch_.seconds(); }

 private:
  Stopwatch stopwatch_;
};

}  // namespace flopgate
