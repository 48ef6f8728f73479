#pragma once

#include "history/change_points.hpp"
#include "history/history.hpp"
#include "history/record.hpp"

namespace flopgate {

/// Fills in all of a series that follows from its points and its paired ratios.
void find_changes(HistorySeries& series, const std::vector<PairedRatio>& ratios);

/// Follows one count of one benchmark through the commits, oldest first. A count may depend on the
/// machine, as padding to a vector's width does, and that is no change.
class CountTrack {
 public:
  struct Place {
    std::size_t commit;
    std::size_t first;  ///< The commit after the one that it was paired with.
    std::size_t machine;
  };

  void add(const RecordedCount& recorded, const Place& place, std::vector<CountChange>& changes);

  /// Goes on with the counts that the benchmark had later, in another executable.
  void go_on_with(const CountTrack& later, Metric metric, std::vector<CountChange>& changes);

 private:
  struct Sighting {
    std::size_t commit;
    std::size_t machine;
    Count count;
  };

  void sight(const RecordedCount& recorded, std::size_t commit, std::size_t machine,
             std::vector<CountChange>& changes);
  void report(const CountChange& change, std::vector<CountChange>& changes);

  std::optional<Sighting> first_;  ///< Unless it came with its base's count.
  double slack_ = 0;
  std::optional<Sighting> latest_;
  std::map<std::size_t, Sighting> by_machine_;
  std::optional<std::size_t> last_change_;
  bool machines_agree_ = false;
};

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
    std::vector<std::size_t> ratio_hosts;  ///< For each ratio.
    std::vector<bool> is_at;               ///< By commit.
  };

  /// A machine's name with all its details.
  struct Host {
    std::size_t index;
    std::vector<std::size_t> commits;
    Strings toolchain;
  };

  std::size_t first_after(const std::string& base, std::size_t commit);
  Track& track_of(const RecordedBenchmark& benchmark);
  std::vector<std::size_t> name_machines();
  void follow_executables();
  Strings families_of_hosts() const;
  void note_toolchains(const Strings& families);
  static void join_tracks(Track& earlier, Track later);

  History history_;
  std::map<std::string, std::size_t> next_;   ///< By a commit's id, the place after it.
  std::map<std::string, std::size_t> kinds_;  ///< Of machine, without its details.
  std::map<Strings, Host> hosts_;
  std::map<BenchmarkId, Track> tracks_;
};

}  // namespace flopgate
