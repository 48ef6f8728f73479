#include "measure/survey.hpp"

#include "measure/method.hpp"

namespace flopgate {
namespace {

// A broken base excuses the head from being timed beside it, so its failure must repeat.
constexpr int kBaseTries = 3;

void run_solo(Benchmark& benchmark, const Harness& harness, const Policy& policy, int tries) {
  Launched launched;
  for (int tried = 1;; ++tried) {
    launched = Launch(harness, benchmark, solo_options(benchmark, policy)).finish();
    benchmark.survey_seconds += launched.usage.wall_seconds;
    const Result& result = launched.result;
    if (result.outcome == Outcome::kRan || tried >= (result.blames_machine ? kBaseTries : tries)) {
      break;
    }
  }
  benchmark.result = std::move(launched.result);
  benchmark.most_threads = launched.usage.most_threads;
  benchmark.uses_gpu = launched.usage.opened_gpu;
  benchmark.keeps_one_core_busy =
      keeps_one_core_busy(benchmark, launched.usage, harness.start_up_of(benchmark.id));
}

void run_sides(Subject& subject, bool has_base, const Harnesses& harnesses) {
  const auto is_new = [](const Benchmark& b) { return b.result.outcome == Outcome::kUnavailable; };
  const auto run_head = [&] { run_solo(*subject.head, harnesses.head, subject.policy, 1); };
  const auto run_base = [&] {
    run_solo(*subject.base, harnesses.of_base(*subject.base), subject.policy,
             subject.head && subject.head->ran() ? kBaseTries : 1);
  };
  if (subject.head && is_new(*subject.head)) run_head();
  if (!has_base || !is_new(*subject.base)) return;
  run_base();
  // A cold disk looks like waiting.
  if (!subject.both_ran() ||
      subject.base->keeps_one_core_busy == subject.head->keeps_one_core_busy) {
    return;
  }
  subject.head->keeps_one_core_busy ? run_base() : run_head();
}

}  // namespace

void survey(std::vector<Subject>& subjects, const Sides& sides, const Harnesses& harnesses,
            Progress& progress) {
  if (!subjects.empty()) progress.stage("running " + counted(subjects.size(), "benchmark"));
  std::size_t done = 0;
  for (Subject& subject : subjects) {
    progress.update(
        fmt::format("running {} of {}: {}", ++done, subjects.size(), subject.id().name));

    const bool has_base = subject.base && sides.breakage_of(subject.base->id) == nullptr;
    run_sides(subject, has_base, harnesses);
  }
}

}  // namespace flopgate
