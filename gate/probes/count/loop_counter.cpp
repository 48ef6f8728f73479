// Counts what timed loops execute or allocate. A thread of the loop runs in the code cache exactly
// while its timer does. Any other thread is a worker: it moves there for good, and counts while any
// timer runs.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>

#include "probes/count/code_cache.hpp"
#include "probes/memory/allocators.hpp"
#include "probes/profile/python_frames.hpp"

namespace flopgate::trace {
namespace {

// The system calls of x86-64.
enum SystemCall : Word { kClose = 3, kMmap = 9, kRestart = 219, kMemfdCreate = 319 };

Word find_system_call(AddressSpace& memory) {
  const auto& all = memory.read_mappings();
  // From the last: the kernel's own page and the loader are small, and have one.
  for (std::size_t i = all.size(); i-- > 0;) {
    const std::size_t at =
        memory.bytes_at(all[i].start, all[i].end - all[i].start).find("\x0f\x05");
    if (at != std::string::npos) return all[i].start + at;
  }
  throw Error("it is no x86-64 program");
}

// Makes a thread that has trapped call the kernel, and leaves it as it was.
Word call_in(const Thread& thread, SystemCall call, const std::array<Word, 6>& arguments) {
  const Registers before = thread.registers();
  Registers now = before;
  now.rax = call;
  const Word start = now.rip = find_system_call(thread.image->memory);
  std::tie(now.rdi, now.rsi, now.rdx, now.r10, now.r8, now.r9) = std::tuple_cat(arguments);
  thread.set(now);
  std::vector<int> signals;
  while (now.rip == start) {
    int status = 0;
    ptrace(PTRACE_SINGLESTEP, thread.id, nullptr, nullptr);
    waitpid(thread.id, &status, __WALL);
    now = thread.registers();
    if (WSTOPSIG(status) != SIGTRAP) signals.push_back(WSTOPSIG(status));
  }
  thread.set(before);
  for (const int signal : signals) tgkill(thread.image->memory.process(), thread.id, signal);
  if (static_cast<std::int64_t>(now.rax) < 0) {
    throw TracingRefused("it may not map code ({}); raise its limits, or allow generated code",
                         std::strerror(static_cast<int>(-now.rax)));
  }
  return now.rax;
}

std::unique_ptr<CodeCache> share_cache(const Thread& thread, bool counts_allocations) {
  Image& image = *thread.image;
  const Word empty_name = thread.registers().rsp + 7;  // the top byte of a return address
  const Word file = call_in(thread, kMemfdCreate, {empty_name, MFD_CLOEXEC});
  const std::string path = fmt::format("/proc/{}/fd/{}", thread.id, file);
  const Descriptor ours(open(path.c_str(), O_RDWR | O_CLOEXEC), path);
  if (ftruncate(ours.get(), CodeCache::kBytes) != 0) fail_to("size", "the code cache");
  void* local = mmap(nullptr, CodeCache::kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, ours.get(), 0);
  if (local == MAP_FAILED) fail_to("map", "the code cache");
  const Word remote = call_in(
      thread, kMmap, {0, CodeCache::kBytes, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED, file});
  call_in(thread, kClose, {file});
  return std::make_unique<CodeCache>(image, static_cast<char*>(local), remote, counts_allocations);
}

class LoopCounter : public Tracer {
 public:
  using Tracer::Tracer;

  Trace take_trace() override {
    trace_.frames = frames_.frames(orders_.own_folder);
    if (!image_) return Tracer::take_trace();
    const PythonStacks python(folder_, image_->memory.process(), trace_.frames);
    for (CountedLoop& loop : trace_.loops) {
      for (auto& [metric, stacks] : loop.stacks) {
        for (CallStack& stack : stacks) {
          const int label = stack.places.back();
          stack.places.pop_back();
          if (label != 0) stack.places = python.merged(stack.places, label);
        }
      }
    }
    return Tracer::take_trace();
  }

 private:
  struct Counting {
    std::optional<std::size_t> area;
    std::vector<Word> seen;  // each counter, when it was last collected
    bool runs_loops = false;
    bool is_timing = false;
  };

  bool counts_allocations() const { return orders_.task == Task::kAllocations; }

  void prepare_program() const override {
    // Spinning workers and the binding of symbols would be counted.
    setenv("OMP_WAIT_POLICY", "passive", 1);
    setenv("GOMP_SPINCOUNT", "0", 1);
    setenv("KMP_BLOCKTIME", "0", 1);
    setenv("LD_BIND_NOW", "1", 1);
    setenv("OPENBLAS_THREAD_TIMEOUT", "4", 1);
    if (!orders_.marks->label.empty()) ask_for_python_stacks(folder_);
  }

  std::vector<Mark> marks_in_loop() const override { return {Mark::kResume, Mark::kFinish}; }

  void at_mark(Thread& thread, Mark mark, const Registers& registers) override {
    if (mark == Mark::kStart && thread.image != image_) adopt(thread);
    counting_[thread.id].runs_loops = true;
    if (mark == Mark::kReturn) {
      thread.return_to = 0;
      begin_timing(thread);
    } else if (mark != Mark::kFinish && thread.return_to == 0) {
      thread.return_to = thread.image->memory.word_at(registers.rsp);
      has_paused_ |= mark == Mark::kResume;
    }
  }

  void adopt(const Thread& thread) {
    image_ = thread.image;
    if (counts_allocations()) require_an_allocator(image_->memory);
    cache_ = share_cache(thread, counts_allocations());
    counting_.clear();
    spare_.clear();
    sites_.clear();
    areas_ = timers_ = 0;
  }

  void begin_timing(Thread& thread) {
    counting_[thread.id].is_timing = true;
    enter_cache(thread);
    thread.is_held = true;
    if (timers_++ > 0) return;
    for (auto& [id, other] : threads_) {
      if (other.image != image_ || counting_[id].runs_loops) continue;
      counting_[id].area ? collect(counting_[id], false) : interrupt(other);
    }
  }

  void end_timing(Counting& counting) {
    if (!std::exchange(counting.is_timing, false)) return;
    collect(counting, true);
    if (--timers_ > 0) return;
    for (auto& [id, other] : counting_) {
      if (!other.runs_loops) collect(other, true);
    }
  }

  void enter_cache(const Thread& thread) {
    Counting& counting = counting_[thread.id];
    if (!counting.area && !spare_.empty()) {
      counting.area = spare_.back().area;
      counting.seen = std::move(spare_.back().seen);
      spare_.pop_back();
    }
    if (!counting.area) counting.area = areas_++;
    Registers registers = thread.registers();
    if (registers.restarts()) {
      // As the kernel would have, but from the copy.
      constexpr Word kRestartsWhereItWas = -Word{516};
      registers.rax = registers.rax == kRestartsWhereItWas ? Word{kRestart} : registers.system_call;
      registers.system_call = ~Word{0};
      registers.rip -= 2;
    }
    ThreadArea& area = cache_->area(*counting.area);
    area.context = registers.rip * registers.rip * 3;
    area.in_allocator = 0;
    registers.gs_base = cache_->address_of_area(*counting.area);
    registers.rip = cache_->entry(registers.rip);
    thread.set(registers);
  }

  void at_stop(Thread& thread) override {
    if (!cache_) return;
    Registers registers = thread.registers();
    if (const auto original = cache_->original_after_call(registers.rip);
        original && thread.is_new) {
      registers.rip = *original;
      thread.set(registers);
    }
    if (thread.image != image_ || timers_ == 0) return;
    if (!counting_[thread.id].runs_loops && !counting_[thread.id].area) enter_cache(thread);
  }

  bool at_trap(Thread& thread, const Registers& at) override {
    const CodeCache::Trap* trap = thread.image == image_ ? cache_->trap_at(at.rip - 1) : nullptr;
    if (trap == nullptr) return false;
    Counting& counting = counting_.at(thread.id);
    ThreadArea& area = cache_->area(counting.area.value());
    Registers registers = at;
    registers.rip = trap->address;
    if (trap->kind == CodeCache::Trap::Kind::kMark) {
      counting.runs_loops ? end_timing(counting) : retire(thread);
    } else if (trap->kind == CodeCache::Trap::Kind::kNewSite) {
      area.site() = {area.site_context(), counter_of_site(area, registers)};
      registers.rip = cache_->entry(registers.rip);
    } else {
      registers.rip = cache_->link(at.rip - 1, area);
    }
    thread.set(registers);
    return true;
  }

  Word counter_of_site(const ThreadArea& area, const Registers& registers) {
    const auto [found, is_new] = sites_.try_emplace(area.site_context());
    Site& site = found->second;
    if (is_new) {
      std::vector<CodeOrigin> stack = image_->memory.unwind(registers);
      if (stack.size() > 1) stack.erase(stack.begin());  // the allocator itself
      site = {frames_.add(stack), cache_->counters().size(), cache_->add_counter({})};
      cache_->add_counter({});
      site.stack.push_back(static_cast<int>(area.label >> 32));
    }
    return site.offset;
  }

  void at_exit(Thread& thread) override { retire(thread); }

  void retire(const Thread& thread) {
    auto gone = counting_.extract(thread.id);
    if (!gone || !gone.mapped().area) return;
    collect(gone.mapped(), timers_ > 0);
    spare_.push_back(std::move(gone.mapped()));
  }

  void collect(Counting& counting, bool counts) {
    if (!counting.area) return;
    const ThreadArea& area = cache_->area(*counting.area);
    counting.seen.resize(cache_->counters().size());
    totals_.resize(counting.seen.size());
    for (std::size_t i = 0; i < counting.seen.size(); ++i) {
      const Word now = area.counters[i];
      const Word steps = now - std::exchange(counting.seen[i], now);
      if (!counts || steps == 0) continue;
      totals_[i] += static_cast<double>(steps);
      workers_counted_ |=
          !counting.runs_loops && (counts_allocations() || cache_->counters()[i].flops > 0);
    }
  }

  void at_end_of_loop(Thread& /*thread*/, double iterations) override {
    // A worker cannot be told from that of a thread which has paused.
    if (loop_threads_ > 1 && has_paused_ && workers_counted_) {
      throw Error("its threads pause, and start workers of their own; {}",
                  orders_.marks->if_nested);
    }
    totals_.resize(cache_->counters().size());
    CountedLoop& loop = trace_.loops.emplace_back(CountedLoop{iterations});
    counts_allocations() ? sum_allocations(loop) : sum_instructions(loop.total);
    totals_.clear();
    has_paused_ = workers_counted_ = false;
  }

  void sum_instructions(Observation& sum) const {
    double& flops = sum.counts[Metric::kExecutedFlops];
    double& instructions = sum.counts[Metric::kInstructions];
    for (std::size_t i = 0; i < totals_.size(); ++i) {
      if (totals_[i] == 0) continue;
      const Counter& counter = cache_->counters()[i];
      flops += totals_[i] * counter.flops;
      instructions += totals_[i] * counter.instructions;
      sum.by_function[counter.origin.name()] += totals_[i] * counter.instructions;
    }
  }

  void sum_allocations(CountedLoop& loop) const {
    for (const Metric metric : {Metric::kAllocations, Metric::kAllocatedBytes}) {
      double& sum = loop.total.counts[metric];
      for (const auto& [context, site] : sites_) {
        const double amount = totals_[site.counter + (metric == Metric::kAllocations ? 0 : 1)];
        if (site.stack.back() == static_cast<int>(kNoLine)) continue;
        sum += amount;
        if (amount > 0) loop.stacks[metric].push_back({.places = site.stack, .amount = amount});
      }
    }
  }

  struct Site {
    std::vector<int> stack;  // and then its label, until the trace is taken
    std::size_t counter;
    Word offset;
  };

  std::shared_ptr<Image> image_;
  std::unique_ptr<CodeCache> cache_;
  std::map<pid_t, Counting> counting_;
  std::vector<Counting> spare_;  // of threads that have ended
  std::size_t areas_ = 0;
  std::size_t timers_ = 0;
  std::vector<double> totals_;  // of the present loop, for each counter
  bool has_paused_ = false;
  bool workers_counted_ = false;
  std::map<Word, Site> sites_;
  FrameTable frames_;
};

}  // namespace

std::unique_ptr<Tracer> make_loop_counter(const Orders& orders, const fs::path& folder) {
  if (!kIsX86 && orders.task == Task::kAllocations) {
    throw Error(
        "allocations are counted only on x86-64; gate the peak alone: memory_tolerance = {{ "
        "peak_memory = \"5%\" }}");
  }
  if (!kIsX86)
    throw Error(
        "instructions are counted only on x86-64; take executed and instruction_tolerance out of "
        "the rule");
  return std::make_unique<LoopCounter>(orders, folder);
}

}  // namespace flopgate::trace
