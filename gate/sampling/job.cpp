#include "sampling/job.hpp"

#include <algorithm>

namespace flopgate {
namespace {

// In a row. The base is not the change's fault, and it ran once already.
constexpr int kBaseFailuresBorne = 3;

// Spread over one page.
std::size_t padding_for(std::size_t sample) {
  return sample * 656 % 4096;
}

bool blames_machine(const Launched& launched) {
  return std::ranges::any_of(launched.results, &Result::blames_machine);
}

void give_up(BenchmarkPair& pair, Benchmark& side, Result failed) {
  side.result = std::move(failed);
  side.result.blames_machine = true;  // since it ran before
  pair.samples.clear();
  pair.head_samples.clear();
}

// The first launch of every pair at once, and then the second.
std::vector<Launched> in_two_turns(const std::vector<Launch>& launches, Launcher& launcher) {
  std::vector<Launched> all(launches.size());
  for (std::size_t turn = 0; turn < 2; ++turn) {
    std::vector<Launch> some;
    for (std::size_t i = turn; i < launches.size(); i += 2) some.push_back(launches[i]);
    std::vector<Launched> ended = launcher.together(some);
    for (std::size_t i = 0; i < ended.size(); ++i) all[2 * i + turn] = std::move(ended[i]);
  }
  return all;
}

// The base plays no part in a launch of the head alone, as it had none in the stored figures.
BenchmarkPair as_launched(const BenchmarkPair& pair, bool has_base) {
  return has_base ? pair : BenchmarkPair{{}, pair.head, pair.policy};
}

}  // namespace

bool Job::Both::ran() const {
  const auto has_run = [](const Result& result) { return result.outcome == Outcome::kRan; };
  return std::ranges::all_of(base.results, has_run) && std::ranges::all_of(head.results, has_run);
}

Job::Job(const Batch& batch, RuleMaker make_rule, Layouts* layouts)
    : make_rule_(std::move(make_rule)),
      layouts_(layouts),
      is_pinned_(layouts != nullptr &&
                 std::ranges::all_of(batch, [](auto* pair) { return shares_a_core(*pair); })),
      length_(as_launched(*batch[0], layouts != nullptr), is_pinned_),
      priority_(priority_for(as_launched(*batch[0], layouts != nullptr))) {
  for (BenchmarkPair* pair : batch) {
    if (layouts != nullptr) pair->is_pinned = pair->shares_core = is_pinned_;
    cases_.push_back({pair, make_rule_(*pair)});
  }
  drop_settled();
}

Batch Job::open() const {
  Batch batch;
  for (const Case& one : cases_) batch.push_back(one.pair);
  return batch;
}

std::optional<Sampling> Job::wants_one_core() const {
  const Case& one = cases_.front();
  // A counter may come from the wall clock, and sides that could not share a core may want a port.
  const bool needs_machine = one.wants == Sampling::kAlone &&
                             (!one.pair->shares_core || !one.pair->policy.counters.empty());
  return needs_machine ? std::nullopt : one.wants;
}

double Job::bytes() const {
  const BenchmarkPair& pair = *cases_.front().pair;
  return pair.head->peak_bytes + (pair.base ? pair.base->peak_bytes : 0);
}

void Job::take_samples(std::span<Job* const> jobs, std::uint64_t layout, Launcher& launcher) {
  for (Job* job : jobs) job->arrange(job->varies_layout() ? layout : Layouts::kAsBuilt, launcher);
  const double start = launcher.seconds();
  std::vector<Both> results;
  if (jobs.size() == 1) {
    results.push_back(jobs[0]->launch(*jobs[0]->cases_.front().wants, launcher));
  } else {
    const Sampling kind = *jobs[0]->wants_one_core();
    std::vector<Launch> launches;
    for (Job* job : jobs)
      append(launches, job->next_launches(kind, launches.size() / 2 + layout / 2));
    std::vector<Launched> all =
        kind == Sampling::kShared ? launcher.together(launches) : in_two_turns(launches, launcher);
    for (std::size_t i = 0; i < jobs.size(); ++i)
      results.push_back(jobs[i]->take_in(kind, std::move(all[2 * i]), std::move(all[2 * i + 1])));
  }
  const double seconds = (launcher.seconds() - start) / static_cast<double>(jobs.size());
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    for (const Case& one : jobs[i]->cases_)
      one.pair->seconds += seconds / static_cast<double>(jobs[i]->cases_.size());
    jobs[i]->record(std::move(results[i]), launcher);
  }
}

void Job::arrange(std::uint64_t layout, const Launcher& launcher) {
  if (layouts_ == nullptr) return;
  const double start = launcher.seconds();
  BenchmarkPair& pair = *cases_.front().pair;
  layouts_->arrange(pair, layout_ = layout);
  pair.layout_seconds += launcher.seconds() - start;
}

// In the order in which they start. All that might favour one side varies from pair to pair.
std::vector<Launch> Job::next_launches(Sampling kind, std::size_t lane) {
  LaunchOptions options = length_.options(kind);
  if (!options.shares_core) options.priority = priority_;
  options.padding = padding_for(launches_);
  const std::vector<int> cores = allowed_cores();
  if (is_pinned_) options.core = cores[lane % cores.size()];
  std::vector<Launch> launches = {launch_of(open(), &BenchmarkPair::head, options)};
  if (layouts_ != nullptr) {
    launches.insert(launches_ % 2 == 0 ? launches.begin() : launches.end(),
                    launch_of(open(), &BenchmarkPair::base, options));
  }
  ++launches_;
  return launches;
}

Job::Both Job::take_in(Sampling kind, Launched first, Launched second) {
  Both both{std::move(first), std::move(second)};
  if (launches_ % 2 == 0) std::swap(both.base, both.head);
  if (kind == Sampling::kShared)
    length_.adapt(std::max(both.base.usage.cpu_seconds, both.head.usage.cpu_seconds));
  if (!is_pinned_ && both.ran()) {
    length_.shorten(std::max(both.base.results[0].runs[0].real_nanoseconds,
                             both.head.results[0].runs[0].real_nanoseconds));
  }
  return both;
}

Job::Both Job::launch(Sampling kind, Launcher& launcher) {
  const std::vector<Launch> launches = next_launches(kind, launches_ / 2);
  if (launches.size() == 1) return {{}, launcher.alone(launches[0])};
  std::vector<Launched> all = kind == Sampling::kShared ? launcher.together(launches)
                                                        : std::vector{launcher.alone(launches[0]),
                                                                      launcher.alone(launches[1])};
  return take_in(kind, std::move(all[0]), std::move(all[1]));
}

// Sides that fail on a shared core may be competing for a port, a lock or memory, and real-time
// scheduling must never be what fails a benchmark. So each is given up before a failure counts.
Job::Both Job::retry_until_sound(Both both, Sampling& kind, Launcher& launcher) {
  for (bool may_repeat = true; !both.ran(); both = launch(kind, launcher)) {
    const bool repeats = (blames_machine(both.base) || blames_machine(both.head)) &&
                         std::exchange(may_repeat, false);
    if (!repeats && std::exchange(kind, Sampling::kAlone) != Sampling::kShared &&
        std::exchange(priority_, Priority::kHigh) != Priority::kRealTime)
      break;
    arrange(layout_, launcher);
  }
  return both;
}

// Nor must a layout: a program may check its own code, say. But it must fail twice in that layout,
// or a crash that comes and goes would be put down to it.
bool Job::runs_only_as_built(Both& both, Launcher& launcher) {
  const std::uint64_t layout = layout_;
  if (both.ran() || layout == Layouts::kAsBuilt) return false;
  arrange(Layouts::kAsBuilt, launcher);
  if (!launch(Sampling::kAlone, launcher).ran()) return false;
  arrange(layout, launcher);
  return !launch(Sampling::kAlone, launcher).ran();
}

// A head that waits in only some launches must be timed on the wall clock too.
bool Job::leaves_its_core(const Both& both) {
  const BenchmarkPair& first = *cases_.front().pair;
  if (!is_pinned_ || !has_slept(first, both.base, both.head)) return false;
  is_pinned_ = false;
  length_ = SampleLength(first, false);
  for (const Case& one : cases_)
    one.pair->head->keeps_one_core_busy = one.pair->is_pinned = one.pair->shares_core = false;
  return true;
}

void Job::start_again() {
  for (Case& one : cases_) {
    one.pair->samples.clear();
    one.rule = make_rule_(*one.pair);
    one.wants = one.rule();
  }
}

void Job::record(Both both, Launcher& launcher) {
  const Sampling wanted = *cases_.front().wants;
  Sampling kind = wanted;
  both = retry_until_sound(std::move(both), kind, launcher);
  if (runs_only_as_built(both, launcher)) {
    for (const Case& one : cases_) {
      one.pair->varies_layout = false;
      one.pair->layout_obstacle = "it fails once its functions are moved";
      one.pair->is_touched.reset();
    }
    return start_again();
  }
  if (leaves_its_core(both)) return start_again();
  if (kind != wanted) {
    for (const Case& one : cases_) one.pair->shares_core = false;
    start_again();
  }
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    take(cases_[i], kind, layouts_ == nullptr ? nullptr : &both.base.results.at(i),
         both.head.results.at(i));
  }
  drop_settled();
}

void Job::take(Case& one, Sampling kind, Result* base, Result& head) {
  BenchmarkPair& pair = *one.pair;
  if (head.outcome != Outcome::kRan) {
    give_up(pair, *pair.head, std::move(head));
    one.rule = nullptr;
  } else if (base == nullptr) {
    pair.head_samples.push_back({kind, {}, std::move(head.runs)});
  } else if (base->outcome == Outcome::kRan) {
    one.base_failures = 0;
    if (one.wants == kind)
      pair.samples.push_back({kind, std::move(base->runs), std::move(head.runs)});
  } else if (++one.base_failures > kBaseFailuresBorne) {
    give_up(pair, *pair.base, std::move(*base));
    one.rule = nullptr;
  }
}

void Job::drop_settled() {
  for (Case& one : cases_) one.wants = one.rule ? one.rule() : std::nullopt;
  std::erase_if(cases_, [](const Case& one) { return !one.wants; });
}

}  // namespace flopgate
