// How to launch a benchmark, given what a solo run of it showed.
#pragma once

#include "measure/launch.hpp"
#include "stats/stopping_rule.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// For the first launch of a benchmark, by itself.
LaunchOptions solo_options(const Benchmark& benchmark, const Policy& policy);

/// Whether a solo launch was one thread that never waited. Only then is its CPU time all there is
/// to know, so that it may share a core.
bool keeps_one_core_busy(const Benchmark& benchmark, const Usage& usage, const Usage& start_up);

/// Whether the two sides are timed at once on one core, rather than in turn on the wall clock.
bool shares_a_core(const Subject& subject);

/// The priority that keeps other programs out of a launch that runs by itself.
Priority priority_for(const Subject& subject);

/// After a launch failed: gives up real-time scheduling, which must never be what fails a
/// benchmark. Says whether it did, so that the launch deserves another try.
bool lower_priority(Priority& priority);

/// The report's word for a kind of sample.
std::string method_name(Sampling kind);

/// How long each launch of a benchmark runs.
class SampleLength {
 public:
  SampleLength(const Subject& subject, bool on_one_core);

  const LaunchOptions& options() const { return options_; }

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
