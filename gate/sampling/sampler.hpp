// Launches benchmarks until their comparisons are settled. It knows nothing of statuses. Each
// function returns the pairs that it was given, with what it found; a launch that fails replaces
// its side's result, and voids the samples before it.
#pragma once

#include "evidence/evidence.hpp"
#include "os/progress.hpp"
#include "sampling/launcher.hpp"

namespace flopgate {

struct Sampler {
  Launcher& launcher;
  Progress& progress;

  /// Launches each side once, by itself, for its counters, label and errors. A side that has been
  /// launched already, or has no program, is left alone.
  BenchmarkPairs smoke_test(BenchmarkPairs pairs) const;

  /// Samples every noisy metric, against the base or stored timings, within the sides' budget.
  BenchmarkPairs sample(BenchmarkPairs pairs, const Sides& sides) const;

  /// Launches each head alone, often enough for its timing to be stored.
  BenchmarkPairs sample_for_storing(BenchmarkPairs pairs) const;

  /// Takes pairs of each benchmark for about this long, whatever they show.
  BenchmarkPairs sample_for(double seconds_each, BenchmarkPairs pairs) const;
};

/// Pairs that one launch of each side serves.
using Batch = std::vector<BenchmarkPair*>;

/// A batch for each pair, but one for all those whose programs give every case at once.
std::vector<Batch> batches_of(const Batch& pairs);

/// One side's benchmarks.
Launch launch_of(const Batch& batch, std::optional<Benchmark> BenchmarkPair::*side,
                 const LaunchOptions& options);

}  // namespace flopgate
