#pragma once

#include <list>

#include "harness/harness.hpp"
#include "os/machine.hpp"
#include "sampling/layouts.hpp"

namespace flopgate {

/// Starts benchmark processes. The sampler knows no other way to, so a test can script one.
class Launcher {
 public:
  virtual ~Launcher() = default;

  virtual Launched alone(const Launch& launch) = 0;

  /// Starts each while the earlier ones run, and waits for all.
  virtual std::vector<Launched> together(const std::vector<Launch>& launches) = 0;

  virtual std::unique_ptr<Layouts> layouts() = 0;

  /// How many cores it can keep busy.
  virtual std::size_t cores() const = 0;

  /// The time that has passed, from any start.
  virtual double seconds() const = 0;
};

class ProcessLauncher : public Launcher {
 public:
  Launched alone(const Launch& launch) override { return RunningLaunch(launch).finish(); }

  std::vector<Launched> together(const std::vector<Launch>& launches) override {
    std::list<RunningLaunch> running;
    for (const Launch& launch : launches) running.emplace_back(launch);
    std::vector<Launched> all;
    all.reserve(launches.size());
    for (RunningLaunch& one : running) all.push_back(one.finish());
    return all;
  }

  std::unique_ptr<Layouts> layouts() override { return layouts_of_files(); }
  std::size_t cores() const override { return usable_cores(); }
  double seconds() const override { return stopwatch_.seconds(); }

 private:
  Stopwatch stopwatch_;
};

}  // namespace flopgate
