// Every metric is a row of one table, which the judge, the baselines, history and the renderers
// read.
#pragma once

#include <array>
#include <string_view>
#include <vector>

namespace flopgate {

enum class Metric {
  kTime,
  kFlops,
  kClaimedFlops,
  kModelSize,
  kCounter,
  kExecutedFlops,
  kInstructions,
  kDrift,
  kPeakMemory,
  kAllocations,
  kAllocatedBytes
};

/// Which way is good. With kEither, a move either way fails.
enum class Direction { kLower, kHigher, kEither };

enum class Unit { kNanoseconds, kCount, kBytes, kItsOwn };

enum class MetricKind {
  kNoisy,     ///< Sampled until a tolerance is proven kept or broken.
  kExact,     ///< The same on every machine, and so stored in the baselines.
  kObserved,  ///< Counted by a probe. It depends on the compiler, so only the base's compares.
};

struct MetricRow {
  Metric metric;
  std::string_view name;  ///< In every file and report.
  Unit unit;
  Direction direction;  ///< A counter's rule gives its own.
  MetricKind kind;
  bool is_recorded;  ///< Whether history keeps it among a benchmark's counts.
};

/// In the order of the enumeration.
inline constexpr std::array kMetricTable = {
    MetricRow{Metric::kTime, "time", Unit::kNanoseconds, Direction::kLower, MetricKind::kNoisy,
              false},
    MetricRow{Metric::kFlops, "flops", Unit::kCount, Direction::kEither, MetricKind::kExact, true},
    MetricRow{Metric::kClaimedFlops, "claimed_flops", Unit::kCount, Direction::kEither,
              MetricKind::kExact, true},
    // A model's parameters or bytes; the check's name says which.
    MetricRow{Metric::kModelSize, "size", Unit::kCount, Direction::kEither, MetricKind::kExact,
              false},
    MetricRow{Metric::kCounter, "counter", Unit::kItsOwn, Direction::kEither, MetricKind::kNoisy,
              false},
    MetricRow{Metric::kExecutedFlops, "executed_flops", Unit::kCount, Direction::kLower,
              MetricKind::kObserved, true},
    MetricRow{Metric::kInstructions, "instructions", Unit::kCount, Direction::kLower,
              MetricKind::kObserved, false},
    // The head's time against the reference commit's.
    MetricRow{Metric::kDrift, "drift", Unit::kNanoseconds, Direction::kLower, MetricKind::kNoisy,
              false},
    MetricRow{Metric::kPeakMemory, "peak_memory", Unit::kBytes, Direction::kLower,
              MetricKind::kObserved, true},
    MetricRow{Metric::kAllocations, "allocations", Unit::kCount, Direction::kLower,
              MetricKind::kObserved, true},
    MetricRow{Metric::kAllocatedBytes, "allocated_bytes", Unit::kBytes, Direction::kLower,
              MetricKind::kObserved, true}};

/// Those that `memory_tolerance` gates.
inline constexpr std::array kMemoryMetrics = {Metric::kPeakMemory, Metric::kAllocations,
                                              Metric::kAllocatedBytes};

inline const MetricRow& row_of(Metric metric) {
  return kMetricTable.at(static_cast<std::size_t>(metric));
}

inline std::string_view name_of(Metric metric) {
  return row_of(metric).name;
}

template <typename Holds>
std::vector<Metric> metrics_where(Holds holds) {
  std::vector<Metric> metrics;
  for (const MetricRow& row : kMetricTable) {
    if (holds(row)) metrics.push_back(row.metric);
  }
  return metrics;
}

inline const auto kMetrics = metrics_where([](const MetricRow&) { return true; });
/// Those that a benchmark may have.
inline const auto kExactMetrics = metrics_where([](const MetricRow& row) {
  return row.kind == MetricKind::kExact && row.metric != Metric::kModelSize;
});
inline const auto kRecordedMetrics =
    metrics_where([](const MetricRow& row) { return row.is_recorded; });

}  // namespace flopgate
