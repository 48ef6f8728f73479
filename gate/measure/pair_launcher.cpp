#include "measure/pair_launcher.hpp"

#include <algorithm>

#include "system/machine.hpp"

namespace flopgate {

PairLauncher::PairLauncher(const Subject& subject, const Harnesses& harnesses)
    : subject_(subject),
      harnesses_(harnesses),
      on_one_core_(shares_a_core(subject)),
      priority_(priority_for(subject)),
      length_(subject, on_one_core_) {}

PairOfResults PairLauncher::launch(Sampling kind) {
  LaunchOptions options = length_.options();
  options.shares_core = kind == Sampling::kShared;
  if (!options.shares_core) options.priority = priority_;
  options.padding = padding_for(pairs_);
  if (on_one_core_) {
    const std::vector<int> cores = allowed_cores();
    options.core = cores[pairs_ / 2 % cores.size()];
  }
  const bool base_first = pairs_++ % 2 == 0;
  const auto start = [&](bool base) {
    return base ? Launch(harnesses_.of_base(*subject_.base), *subject_.base, options)
                : Launch(harnesses_.head, *subject_.head, options);
  };

  Launched earlier;
  Launch first = start(base_first);
  if (!options.shares_core) earlier = first.finish();
  Launch second = start(!base_first);
  if (options.shares_core) earlier = first.finish();
  Launched later = second.finish();

  if (options.shares_core)
    length_.adapt(std::max(earlier.usage.cpu_seconds, later.usage.cpu_seconds));
  if (!base_first) std::swap(earlier, later);
  PairOfResults results{std::move(earlier.result), std::move(later.result), kind};
  if (!on_one_core_ && results.ran()) {
    length_.shorten(
        std::max(results.base.runs[0].real_nanoseconds, results.head.runs[0].real_nanoseconds));
  }
  const bool blames_machine = results.base.blames_machine || results.head.blames_machine;
  if (blames_machine && std::exchange(may_repeat_, false)) return launch(kind);
  may_repeat_ = results.ran();
  if (!results.ran() && (options.shares_core || lower_priority(priority_)))
    return launch(Sampling::kAlone);
  return results;
}

}  // namespace flopgate
