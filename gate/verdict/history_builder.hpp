#pragma once

#include <map>
#include <string>
#include <vector>

#include "stats/change_points.hpp"
#include "verdict/count_track.hpp"
#include "verdict/history.hpp"
#include "verdict/record.hpp"

namespace flopgate {

/// Makes a History of records, taken one at a time so that they need not all be in memory.
class HistoryBuilder {
 public:
  explicit HistoryBuilder(std::vector<HistoryCommit> commits);

  /// The oldest commit's records come first.
  void add(std::size_t commit, const Record& record);

  /// Finds the change points. Call it once.
  History finish();

 private:
  struct Track {
    HistorySeries series;
    std::vector<PairedRatio> ratios;
    std::map<Metric, CountTrack> counts;
  };

  /// A machine's name with all its details.
  struct Host {
    std::size_t index;
    std::vector<std::size_t> commits;
  };

  std::size_t first_after(const std::string& base, std::size_t commit);
  Track& track_of(const RecordedBenchmark& benchmark);
  std::vector<std::size_t> name_machines();

  History history_;
  std::map<std::string, std::size_t> next_;   ///< By a commit's id, the place after it.
  std::map<std::string, std::size_t> kinds_;  ///< Of machine, without its details.
  std::map<Strings, Host> hosts_;
  std::map<BenchmarkId, Track> tracks_;
};

}  // namespace flopgate
