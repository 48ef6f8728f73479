#include "measure/survey.hpp"

#include "measure/method.hpp"

namespace flopgate {
namespace {

void run_solo(Benchmark& benchmark, const Harness& harness) {
  Launched launched = Launch(harness, benchmark, {}).finish();
  benchmark.result = std::move(launched.result);
  benchmark.keeps_one_core_busy = keeps_one_core_busy(benchmark, launched.usage);
}

}  // namespace

void survey(std::vector<Subject>& subjects, const Sides& sides, const Harnesses& harnesses,
            Progress& progress) {
  progress.stage("running " + counted(subjects.size(), "benchmark"));
  std::size_t done = 0;
  for (Subject& subject : subjects) {
    progress.update(
        fmt::format("running {} of {}: {}", ++done, subjects.size(), subject.id().name));
    if (subject.head) run_solo(*subject.head, harnesses.head);
    if (!subject.base || sides.broken_suites.contains(subject.base->id.suite)) continue;
    run_solo(*subject.base, harnesses.base);
    // A broken base excuses the head from being timed, so a mere mishap must not count as one.
    if (!subject.base->ran() && subject.head && subject.head->ran()) {
      run_solo(*subject.base, harnesses.base);
    }
  }
}

}  // namespace flopgate
