#include <algorithm>

#include "sampling/method.hpp"
#include "sampling/sampler.hpp"

namespace flopgate {
namespace {

using SideOfPair = std::optional<Benchmark> BenchmarkPair::*;

// A broken base excuses the head from being timed beside it, so its failure must repeat.
constexpr int kMostTries = 3;

void note_files(const Usage& usage, Benchmark& benchmark) {
  const Program& program = *benchmark.program;
  for (const std::string& file : usage.mapped_files) {
    if (file.starts_with(fs::weakly_canonical(program.scratch).native())) {
      benchmark.mapped_files.push_back(file);
    } else if (program.workspace && is_in_working_tree(file, *program.workspace)) {
      benchmark.borrowed_files.push_back(file);
    }
  }
}

void run_solo(Batch batch, SideOfPair side, Launcher& launcher) {
  for (int tries = 0; tries < kMostTries && !batch.empty(); ++tries) {
    const BenchmarkPair& first = *batch.front();
    Launched launched =
        launcher.alone(launch_of(batch, side, solo_options(*(first.*side), first.policy)));
    for (std::size_t i = 0; i < batch.size(); ++i) {
      Benchmark& benchmark = *(batch[i]->*side);
      benchmark.result = std::move(launched.results.at(i));
      benchmark.smoke_seconds += launched.usage.wall_seconds / static_cast<double>(batch.size());
      benchmark.most_threads = launched.usage.most_threads;
      benchmark.peak_bytes = launched.usage.peak_bytes;
      note_files(launched.usage, benchmark);
      benchmark.uses_gpu = launched.usage.opened_gpu;
      benchmark.keeps_one_core_busy =
          keeps_one_core_busy(benchmark, launched.usage, benchmark.program->start_up);
    }
    std::erase_if(batch, [&](const BenchmarkPair* pair) {
      const bool would_excuse = side == &BenchmarkPair::base && pair->head_ran();
      return (pair->*side)->ran() || !(would_excuse || (pair->*side)->result.blames_machine);
    });
  }
}

template <typename Holds>
Batch those_of(Batch batch, Holds holds) {
  std::erase_if(batch, [&](const BenchmarkPair* pair) { return !holds(*pair); });
  return batch;
}

void smoke_test_batch(const Batch& batch, Launcher& launcher) {
  const auto is_new = [](const std::optional<Benchmark>& side) {
    return side && side->program && side->result.outcome == Outcome::kUnavailable;
  };
  const Batch new_bases = those_of(batch, [&](const auto& pair) { return is_new(pair.base); });
  run_solo(those_of(batch, [&](const auto& pair) { return is_new(pair.head); }),
           &BenchmarkPair::head, launcher);
  run_solo(new_bases, &BenchmarkPair::base, launcher);
  // A cold disk looks like waiting, so a side that differs from the other in that runs again.
  for (const SideOfPair side : {&BenchmarkPair::base, &BenchmarkPair::head}) {
    const auto waits_alone = [&](const BenchmarkPair& pair) {
      return pair.both_ran() && !(pair.*side)->keeps_one_core_busy &&
             (pair.base->keeps_one_core_busy || pair.head->keeps_one_core_busy);
    };
    run_solo(those_of(new_bases, waits_alone), side, launcher);
  }
}

}  // namespace

BenchmarkPairs Sampler::smoke_test(BenchmarkPairs pairs) const {
  if (!pairs.empty()) progress.stage("running " + counted(pairs.size(), "benchmark"));
  Batch all;
  for (BenchmarkPair& pair : pairs) all.push_back(&pair);
  std::size_t done = 0;
  for (const Batch& batch : batches_of(all)) {
    progress.update(fmt::format("running {} of {}: {}", done += batch.size(), pairs.size(),
                                batch.front()->id().name));
    smoke_test_batch(batch, launcher);
  }
  return pairs;
}

}  // namespace flopgate
