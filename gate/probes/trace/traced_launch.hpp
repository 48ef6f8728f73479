// Launches a benchmark under the tracer, and reads its answer.
#pragma once

#include "probes/trace/trace.hpp"

namespace flopgate {

/// This machine does not allow tracing.
class Untraceable : public Error {
  using Error::Error;
};

struct Traced {
  trace::Trace trace;
  Launched launched;  ///< Of no use if the tracer ended the program.
};

/// A side has room for one at a time.
class TracedLaunch {
 public:
  /// `orders` get the marks and the folder of the benchmark.
  TracedLaunch(const Benchmark& benchmark, LaunchOptions options, trace::Orders orders);

  /// Throws Error, with the remedy, if the tracer or the benchmark failed.
  Traced finish();

 private:
  const Benchmark& benchmark_;
  fs::path folder_;
  std::optional<RunningLaunch> launch_;
};

/// The first and the end of a benchmark's own loops, among all of a launch. Throws Error if they
/// cannot be told.
std::pair<std::size_t, std::size_t> own_loops(const Benchmark& benchmark, std::size_t loops,
                                              const Launched& launched);

/// The last of its loops with the fewest iterations: it is warm, and no speed chose its length.
trace::CountedLoop shortest_loop(const Benchmark& benchmark, const Traced& traced);

}  // namespace flopgate
