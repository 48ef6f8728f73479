#include "probes/probe.hpp"

namespace flopgate {

Observed observe(BenchmarkPairs pairs, const Sides& sides, const WouldFail& would_fail,
                 Progress& progress) {
  Strings notes;
  for (const Probe* probe : {&executed_probe()}) {
    std::vector<const BenchmarkPair*> observed;
    for (BenchmarkPair& pair : pairs) {
      if (!pair.head_ran() || !probe->is_wanted(pair, sides)) continue;
      const std::string step = fmt::format("{} of {}", probe->activity(), pair.id().name);
      observed.empty() ? progress.stage(step) : progress.update(step);
      pair = probe->observe(std::move(pair), sides, would_fail);
      observed.push_back(&pair);
    }
    append(notes, probe->notes(observed));
  }
  return {std::move(pairs), notes};
}

}  // namespace flopgate
