// Samples call stacks by stopping the program's threads, which needs no performance counter and no
// privilege. A moment belongs to the threads that run in it, or if none does to the one that waits.
#include <sys/prctl.h>

#include <random>

#include "probes/profile/python_frames.hpp"
#include "probes/trace/tracer.hpp"
#include "text/glob.hpp"

namespace flopgate::trace {
namespace {

constexpr double kMeanInterval = 300e-6;
constexpr std::size_t kEnoughSamples = 100;
constexpr std::size_t kMostThreadsAtOnce = 4;
// Stopping at pauses that come quicker than this would leave little else to sample.
constexpr double kShortestStretch = 200e-6;
constexpr int kStretchesTried = 100;

double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::string read_task(const Thread& thread, const char* file) {
  return try_read_file(fmt::format("/proc/{0}/task/{0}/{1}", thread.id, file)).value_or("");
}

Activity activity_at(const Registers& registers, const AddressSpace& memory) {
  if (registers.system_call != ~Word{0}) {
    return registers.restarts() || -registers.rax == EINTR ? Activity::kWaiting : Activity::kKernel;
  }
  const std::string code = memory.bytes_at(registers.rip - 2, 4);
  // At or just after `pause`, it spins.
  if (code.starts_with("\xf3\x90") || code.ends_with("\xf3\x90")) return Activity::kWaiting;
  // The processor sets this flag for an instruction that faulted, and in the midst of a repeated
  // one.
  constexpr Word kResumeFlag = 1 << 16;
  const bool is_amid_page = code.size() > 2 && code[2] == '\xf3' && registers.rdi % 4096 >= 64;
  return (registers.flags & kResumeFlag) != 0 && !is_amid_page ? Activity::kKernel
                                                               : Activity::kRunning;
}

class StackSampler : public Tracer {
 public:
  using Tracer::Tracer;

  Trace take_trace() override {
    trace_.frames = frames_.frames(orders_.own_folder);
    std::map<pid_t, PythonStacks> pythons;
    for (Sample& sample : samples_) {
      const auto python =
          pythons.try_emplace(sample.process, folder_, sample.process, trace_.frames);
      sample.stack.places =
          python.first->second.merged(sample.stack.places, sample.seconds, sample.thread);
      trace_.samples.push_back(std::move(sample.stack));
    }
    trace_.includes_set_up = !keep_timed_functions() && loops_ == 0;
    return Tracer::take_trace();
  }

 private:
  struct Sample {
    pid_t process;
    pid_t thread;
    double seconds;
    CallStack stack;
  };

  void prepare_program() const override { ask_for_python_stacks(folder_); }

  std::vector<Mark> marks_in_loop() const override {
    if (!heeds_pauses_) return {Mark::kFinish};
    return {Mark::kResume, Mark::kPause, Mark::kFinish};
  }

  void at_mark(Thread& thread, Mark mark, const Registers& /*registers*/) override {
    if (mark == Mark::kStart && loop_threads_ == 1) {
      // What came before the first loop is set-up, and the first loop warms up.
      if (loops_++ == 0 || (loops_ == 2 && sampled_seconds_ < 0.5)) discard_samples();
      timed_image_ = thread.image;
    }
    if (mark == Mark::kPause && ++stretches_ == kStretchesTried) {
      heeds_pauses_ = stretch_seconds_ > kStretchesTried * kShortestStretch;
    }
    const double now = monotonic_seconds();
    if (mark == Mark::kStart || mark == Mark::kResume || (mark == Mark::kPause && !heeds_pauses_)) {
      if (timing_.empty()) last_moment_ = stretch_start_ = now;
      timing_.insert(thread.id);
    } else if (timing_.erase(thread.id) > 0 && timing_.empty()) {
      stretch_seconds_ += now - stretch_start_;
    }
  }

  void discard_samples() {
    samples_.clear();
    sampled_seconds_ = 0;
  }

  void follow() override {
    prctl(PR_SET_TIMERSLACK, 1000);
    // At a steady beat, the samples could fall in step with the iterations.
    std::minstd_rand random(std::random_device{}());
    std::uniform_real_distribution<double> interval(0.5 * kMeanInterval, 1.5 * kMeanInterval);
    last_moment_ = monotonic_seconds();
    const double end = last_moment_ + orders_.most_seconds;
    while (!has_ended()) {
      const double next = monotonic_seconds() + interval(random);
      while (!has_ended() && monotonic_seconds() < next) handle_event(next - monotonic_seconds());
      if (has_ended()) return;
      sample_moment(random, end);
      trace_.ran_out = !has_ended() && monotonic_seconds() > end;
      const bool has_enough =
          sampled_seconds_ > orders_.enough_seconds && samples_.size() >= kEnoughSamples;
      if (trace_.ran_out || (loops_ > 0 && has_enough)) end_program();
    }
  }

  bool is_timed(const Thread& thread) const {
    if (thread.is_leaving || thread.is_new) return false;
    // Where a benchmark may do without the harness's timer, it is sampled until it turns out not
    // to.
    if (loops_ == 0) {
      return !thread.image->is_launcher && !thread.image->marks.contains(Mark::kNextCase) &&
             (!thread.image->has_loop() || orders_.marks->finish.empty());
    }
    return thread.image == timed_image_ && !timing_.empty() &&
           (!thread.is_in_loop || timing_.contains(thread.id));
  }

  void sample_moment(std::minstd_rand& random, double end) {
    std::vector<Thread*> running;
    Thread* waiting = nullptr;
    for (auto& [id, thread] : threads_) {
      if (!is_timed(thread)) continue;
      const std::string call = read_task(thread, "syscall");
      if (call.empty() || call.starts_with("running") || call.starts_with("-1")) {
        running.push_back(&thread);
      } else if (loops_ > 0 ? thread.is_in_loop : id == thread.image->memory.process()) {
        waiting = &thread;  // of the youngest process, for which the others are waiting
      }
    }
    std::shuffle(running.begin(), running.end(), random);
    running.resize(std::min(running.size(), kMostThreadsAtOnce));
    if (running.empty() && waiting != nullptr) running = {waiting};
    for (Thread* thread : running) interrupt(*thread);
    while (wants_any() && !has_ended() && monotonic_seconds() < end) handle_event(0.01);
    share_out(std::exchange(moment_, {}));
  }

  void at_stop(Thread& thread) override {
    if (thread.is_new || !is_timed(thread)) return;
    const Registers registers = thread.registers();
    const auto is_here = [&](const auto& mark) { return mark.second == registers.rip; };
    if (std::ranges::any_of(thread.image->marks, is_here)) return;
    AddressSpace& memory = thread.image->memory;
    const double now = monotonic_seconds();
    CallStack stack{frames_.add(memory.unwind(registers)), activity_at(registers, memory),
                    now - last_moment_};
    // On a busy machine it has not run for all the time that has passed.
    const double used = std::strtod(read_task(thread, "schedstat").c_str(), nullptr) * 1e-9;
    const double since = used - std::exchange(used_seconds_[thread.id], used);
    if (stack.activity != Activity::kWaiting && since > 0)
      stack.amount = std::min(stack.amount, since);
    moment_.push_back({memory.process(), thread.id, now, std::move(stack)});
    if (writes_python_stacks(folder_, memory.process())) {
      tgkill(memory.process(), memory.process(), kPythonSignal);
    }
  }

  void share_out(std::vector<Sample> moment) {
    const auto waits = [](const Sample& one) { return one.stack.activity == Activity::kWaiting; };
    if (!std::ranges::all_of(moment, waits)) std::erase_if(moment, waits);
    for (Sample& sample : moment) {
      sample.stack.amount /= static_cast<double>(moment.size());
      sampled_seconds_ += sample.stack.amount;
      samples_.push_back(std::move(sample));
    }
    last_moment_ = monotonic_seconds();
  }

  // Keeps what lies below them, if any sample does. Within a loop, workers count too.
  bool keep_timed_functions() {
    std::vector<bool> is_timed;
    for (const CallFrame& frame : trace_.frames) {
      is_timed.push_back(any_glob_matches(orders_.timed_functions, frame.function));
    }
    std::vector<CallStack> kept;
    for (CallStack sample : trace_.samples) {
      std::vector<int>& places = sample.places;
      const auto first = std::ranges::find_if(places, [&](int i) { return is_timed[i]; });
      if (first == places.end() && loops_ == 0) continue;
      if (first != places.end()) places.erase(places.begin(), first);
      kept.push_back(std::move(sample));
    }
    if (kept.empty()) return false;
    trace_.samples = std::move(kept);
    return true;
  }

  FrameTable frames_;
  std::vector<Sample> samples_;
  std::vector<Sample> moment_;
  std::map<pid_t, double> used_seconds_;
  double last_moment_ = 0;
  double sampled_seconds_ = 0;

  int loops_ = 0;
  std::shared_ptr<Image> timed_image_;
  std::set<pid_t> timing_;
  bool heeds_pauses_ = true;
  int stretches_ = 0;
  double stretch_start_ = 0;
  double stretch_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Tracer> make_stack_sampler(const Orders& orders, const fs::path& folder) {
  return std::make_unique<StackSampler>(orders, folder);
}

}  // namespace flopgate::trace
