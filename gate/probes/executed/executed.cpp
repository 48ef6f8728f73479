// Counts what a benchmark's timed loop executes: under the tracer, or else under Valgrind.
#include "os/machine.hpp"
#include "probes/counting.hpp"
#include "probes/executed/valgrind.hpp"
#include "probes/trace/traced_launch.hpp"

namespace flopgate {
namespace {

// A second iteration of this length costs less than starting does.
constexpr double kCheapNanoseconds = 10'000'000;

Observation for_one_iteration(trace::CountedLoop loop) {
  for (auto& [metric, count] : loop.total.counts) count /= loop.iterations;
  for (auto& [function, count] : loop.total.by_function) count /= loop.iterations;
  return std::move(loop.total);
}

class ExecutedProbe : public Probe {
 public:
  std::string_view activity() const override { return "counting the instructions"; }

  bool is_wanted(const BenchmarkPair& pair, const Sides& sides) const override {
    const Policy policy = counting_policy(pair, sides);
    return policy.executed.counts || policy.instruction_tolerance;
  }

  BenchmarkPair observe(BenchmarkPair pair, const Sides& sides,
                        const WouldFail& would_fail) override {
    if (pair.runs_on_gpu(*pair.head)) {
      ++on_gpu_;
      return pair;
    }
    const auto is_cheap = [](const std::optional<Benchmark>& side) {
      return side && side->ran() && side->result.runs.front().real_nanoseconds < kCheapNanoseconds;
    };
    const bool starts_warm = is_cheap(pair.base) || is_cheap(pair.head);
    count_sides(
        pair, sides,
        {{Metric::kExecutedFlops, Metric::kInstructions},
         [&](Benchmark& side, int earlier) { return start(side, starts_warm || earlier > 0); },
         !starts_warm},
        would_fail);
    return pair;
  }

  Strings notes() const override {
    Strings said;
    if (on_gpu_ > 0) {
      said.push_back("executed counts do not apply to a GPU, and were not taken for " +
                     counted(on_gpu_, "benchmark"));
    }
    if (!refusal_.empty() && has_avx512()) {
      said.push_back(
          "valgrind counted, and hides AVX-512: code that chooses at run time took its AVX2 path. "
          "It is used because " +
          refusal_);
    }
    return said;
  }

 private:
  // With `warm`, an iteration that is not counted does any lazy set-up first.
  PendingCount start(const Benchmark& side, bool warm) {
    if (!side.program->harness->loop_marks(side)) {
      return []() -> Observation { throw Error("its harness has no timed loop to count"); };
    }
    const LaunchOptions options{.min_seconds = kOneIteration,
                                .warm_up_seconds = warm ? kOneIteration : 0,
                                .purpose = Purpose::kCount};
    const auto launch = std::make_shared<TracedLaunch>(side, options, trace::Orders());
    return [this, &side, options, launch] {
      try {
        return for_one_iteration(shortest_loop(side, launch->finish()));
      } catch (const Untraceable& refusal) {
        // Valgrind can stop at no more than a function's name.
        if (side.program->harness->loop_marks(side)->counted_loop > 0) throw;
        refusal_ = refusal.what();
        return count_under_valgrind(side, options);
      }
    };
  }

  std::size_t on_gpu_ = 0;
  std::string refusal_;
};

}  // namespace

std::unique_ptr<Probe> executed_probe() {
  return std::make_unique<ExecutedProbe>();
}

}  // namespace flopgate
