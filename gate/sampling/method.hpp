// How to launch a benchmark, given what a solo run of it showed.
#pragma once

#include "evidence/evidence.hpp"
#include "harness/harness.hpp"
#include "stats/stopping_rule.hpp"

namespace flopgate {

/// For the first launch of a benchmark, by itself.
LaunchOptions solo_options(const Benchmark& benchmark, const Policy& policy);

/// For the launch that finds out whether the head reaches a changed function, in any iteration.
LaunchOptions tracing_options(const BenchmarkPair& pair);

/// Whether its samples ran so few iterations that long launches would see more.
bool may_hide_rare_cost(const BenchmarkPair& pair);

/// Whether a solo launch was one thread that never waited. Only then is its CPU time all there is
/// to know, so that it may share a core.
bool keeps_one_core_busy(const Benchmark& benchmark, const Usage& usage, const Usage& start_up);

/// Whether a later launch of such a benchmark waited after all, which its CPU time would hide.
bool has_slept(const BenchmarkPair& pair, const Launched& base, const Launched& head);

/// Whether the two sides are timed at once on one core, rather than in turn on the wall clock.
bool shares_a_core(const BenchmarkPair& pair);

/// The priority that keeps other programs out of a launch that runs by itself.
Priority priority_for(const BenchmarkPair& pair);

/// How long each launch of a benchmark runs.
class SampleLength {
 public:
  SampleLength(const BenchmarkPair& pair, bool on_one_core);

  LaunchOptions options(Sampling kind) const;

  /// Takes what a launch on a shared core cost in all. Where set-up was most of that, later ones
  /// run longer, or one side would often be timed while the other is still setting up.
  void adapt(double cpu_seconds);

  /// Takes the slower side's time in a pair on the wall clock. The solo run may have been
  /// disturbed.
  void shorten(double iteration_nanoseconds);

 private:
  LaunchOptions options_;
  double iterations_;  ///< To ask for.
  double longest_;
  std::optional<double> first_cost_;
};

}  // namespace flopgate
