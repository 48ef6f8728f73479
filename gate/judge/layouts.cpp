// What a report says of layouts, and of which benchmarks the change touches.
#include <algorithm>

#include "judge/checks.hpp"
#include "text/quantity.hpp"

namespace flopgate {

Strings layout_notes(const BenchmarkPairs& pairs, const Sides& sides) {
  Strings notes;
  std::map<std::string, Strings> unvaried;
  std::size_t traced = 0;
  std::size_t touched = 0;
  double seconds = 0;
  double layout_seconds = 0;
  for (const BenchmarkPair& pair : pairs) {
    if (!pair.layout_obstacle.empty()) unvaried[pair.layout_obstacle].push_back(pair.id().name);
    traced += pair.varies_layout ? 1 : 0;
    touched += pair.varies_layout && pair.is_touched != false ? 1 : 0;
    seconds += pair.seconds + pair.layout_seconds;
    layout_seconds += pair.layout_seconds;
    if (pair.as_built.size() >= kPairsAsBuilt && is_slow_as_built(pair, pair.as_built, sides)) {
      std::vector<double> ratios;
      for (const Sample& sample : pair.as_built) ratios.push_back(time_ratio(pair, sample));
      notes.push_back(
          fmt::format("as it was built, {} takes {:.2f} times as long as on the base, from where "
                      "its code lies alone. That fails nothing; "
                      "-falign-functions=64 with -falign-loops=64 makes it steadier",
                      pair.id().name, median(ratios)));
    }
  }
  for (const auto& [obstacle, names] : unvaried) {
    notes.push_back(
        fmt::format("for {}, such as {}, only the stack and the heap were moved, so a difference "
                    "may come from where the code lies: {}",
                    counted(names.size(), "benchmark"), names.front(), obstacle));
  }
  if (traced > 0) {
    notes.push_back(
        kForInformation +
        fmt::format("the change touches {} of {}. Each pair ran in a new layout; making those took "
                    "{:.0f}% of the sampling",
                    touched, counted(pairs.size(), "benchmark"),
                    100 * layout_seconds / std::max(seconds, 1e-9)));
  }
  return notes;
}

}  // namespace flopgate
