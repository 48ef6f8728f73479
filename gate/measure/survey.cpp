#include "measure/survey.hpp"

#include "measure/method.hpp"

namespace flopgate {
namespace {

void run_solo(Benchmark& benchmark, const Harness& harness) {
  Launched launched = Launch(harness, benchmark, {.counts_threads = true}).finish();
  benchmark.result = std::move(launched.result);
  benchmark.most_threads = launched.usage.most_threads;
  benchmark.survey_seconds += launched.usage.wall_seconds;
  benchmark.keeps_one_core_busy = keeps_one_core_busy(benchmark, launched.usage);
}

// A second run settles what a mishap could have caused.
void run_both(Subject& subject, const Harnesses& harnesses) {
  Benchmark& base = *subject.base;
  Benchmark& head = *subject.head;
  run_solo(head, harnesses.head);
  run_solo(base, harnesses.base);
  // A broken base excuses the head from being timed, and a cold disk looks like waiting.
  if (head.ran() && (!base.ran() || (head.keeps_one_core_busy && !base.keeps_one_core_busy))) {
    run_solo(base, harnesses.base);
  } else if (head.ran() && base.keeps_one_core_busy && !head.keeps_one_core_busy) {
    run_solo(head, harnesses.head);
  }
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
    if (has_base && subject.head) {
      run_both(subject, harnesses);
    } else if (subject.head) {
      run_solo(*subject.head, harnesses.head);
    } else if (has_base) {
      run_solo(*subject.base, harnesses.base);
    }
  }
}

}  // namespace flopgate
