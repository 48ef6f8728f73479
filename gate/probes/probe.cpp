#include "probes/probe.hpp"

namespace flopgate {

Observed observe(BenchmarkPairs pairs, const Sides& sides, const WouldFail& would_fail,
                 Progress& progress) {
  Strings notes;
  for (const auto make : {executed_probe, memory_probe}) {
    const std::unique_ptr<Probe> probe = make();
    bool is_first = true;
    for (BenchmarkPair& pair : pairs) {
      if (!pair.head_ran() || !probe->is_wanted(pair, sides)) continue;
      const std::string step = fmt::format("{} of {}", probe->activity(), pair.id().name);
      std::exchange(is_first, false) ? progress.stage(step) : progress.update(step);
      pair = probe->observe(std::move(pair), sides, would_fail);
    }
    append(notes, probe->notes());
  }
  return {std::move(pairs), notes};
}

}  // namespace flopgate
