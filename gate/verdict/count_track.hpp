#pragma once

#include <map>
#include <optional>
#include <vector>

#include "verdict/history.hpp"
#include "verdict/record.hpp"

namespace flopgate {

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

 private:
  struct Sighting {
    std::size_t commit;
    std::size_t machine;
    Count count;
  };

  void sight(const RecordedCount& recorded, std::size_t commit, std::size_t machine,
             std::vector<CountChange>& changes);
  void report(const CountChange& change, std::vector<CountChange>& changes);

  std::optional<Sighting> latest_;
  std::map<std::size_t, Sighting> by_machine_;
  std::optional<std::size_t> last_change_;
  bool machines_agree_ = false;
};

}  // namespace flopgate
