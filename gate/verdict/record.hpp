// What one job found out about one commit. A commit's note holds any number of these.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "verdict/model_subject.hpp"
#include "verdict/report.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

inline constexpr std::array kRecordedMetrics = {Metric::kFlops, Metric::kClaimedFlops,
                                                Metric::kExecutedFlops};

struct RecordedCount {
  Metric metric;
  Count count;
  std::optional<Count> base;  ///< As the same job found it.
  double slack = 0;           ///< The share by which it may move without having changed.

  bool agrees_with(const Count& other) const;
};

struct RecordedBenchmark {
  BenchmarkId id;
  std::optional<BenchmarkId> former_id;  ///< The base's, if it differs.
  std::optional<double> nanoseconds;
  std::optional<Estimate> paired;  ///< Against the base. It has an interval, and is positive.
  std::vector<RecordedCount> counts;
};

struct Record {
  std::string id;         ///< Tells equal records apart. Empty if it was imported.
  std::int64_t date = 0;  ///< When it was measured, in seconds since 1970.
  std::string machine;
  /// What else may tell machines apart, but may also differ in every job, such as a host's name.
  Strings machine_details;
  std::string base;       ///< The commit that it was paired with, if any.
  std::string selection;  ///< The options that narrowed it, if any.
  std::string failure;    ///< Why the commit could not be measured.
  std::vector<RecordedBenchmark> benchmarks;
};

/// The figures of each benchmark that the head ran, and of each component of its models.
std::vector<RecordedBenchmark> figures_to_record(const std::vector<Subject>& subjects,
                                                 const std::vector<ModelSubject>& models,
                                                 const Sides& sides);

}  // namespace flopgate
