#include "probes/executed/callgrind_file.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "text/error.hpp"

namespace flopgate {
namespace {

// Each ends a part of the file, so the timer's own arithmetic falls outside the timed parts.
struct Triggers {
  explicit Triggers(const LoopMarks& marks)
      : start("--dump-after=" + marks.start),
        resume("--dump-after=" + marks.resume),
        pause("--dump-before=" + marks.pause),
        finish("--dump-before=" + marks.finish) {}

  std::string start;
  std::string resume;
  std::string pause;
  std::string finish;
};

bool take_prefix(std::string_view& line, std::string_view prefix) {
  if (!line.starts_with(prefix)) return false;
  line.remove_prefix(prefix.size());
  return true;
}

std::uint64_t take_number(std::string_view& line, int base) {
  line = trim(line);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), number, base);
  if (error != std::errc()) throw Error("callgrind's file is damaged at '{:.40}'", line);
  line.remove_prefix(end - line.data());
  return number;
}

class LoopReader {
 public:
  explicit LoopReader(const LoopMarks& marks) : triggers_(marks) {}

  void read(std::string_view line) {
    // The line after a call holds the callee's whole cost, which has lines of its own.
    if (std::exchange(follows_call_, line.starts_with("calls="))) return;
    if (take_prefix(line, "0x")) {
      add_cost(line);
    } else if (take_prefix(line, "fn=")) {
      at_.function = line;
    } else if (take_prefix(line, "ob=")) {
      at_.object = line;
    } else if (take_prefix(line, "thread:")) {
      thread_ = &threads_[take_number(line, 10)];
    } else if (take_prefix(line, "desc: Trigger:")) {
      begin_part(trim(line));
    } else if (line.starts_with("totals:")) {
      end_part();
    }
  }

  TimedLoops finish() {
    std::size_t finished = result_.loops.size();
    for (const auto& [id, thread] : threads_) {
      if (thread.is_timing) finished = std::min(finished, thread.loops - 1);
    }
    result_.loops.resize(finished);
    return std::move(result_);
  }

 private:
  struct Thread {
    std::size_t loops = 0;
    bool is_timing = false;
  };

  void begin_part(std::string_view trigger) {
    trigger_ = trigger;
    profile_ = nullptr;
    if (thread_->is_timing && (trigger == triggers_.pause || trigger == triggers_.finish)) {
      profile_ = &result_.loops[thread_->loops - 1];
    } else if (thread_->loops == 0 && trigger == "Program termination") {
      profile_ = &result_.other_threads;
    }
  }

  void add_cost(std::string_view line) {
    if (profile_ == nullptr) return;
    at_.address = take_number(line, 16);
    (*profile_)[at_] += take_number(line, 10);
  }

  void end_part() {
    profile_ = nullptr;
    if (trigger_ == triggers_.finish) thread_->is_timing = false;
    if (trigger_ != triggers_.start) return;
    thread_->is_timing = true;
    result_.loops.resize(std::max(result_.loops.size(), ++thread_->loops));
  }

  Triggers triggers_;
  TimedLoops result_;
  std::map<std::uint64_t, Thread> threads_;
  Thread* thread_ = &threads_[0];
  std::string_view trigger_;
  Profile* profile_ = nullptr;  // Null in a part that does not count.
  CodeAddress at_{};
  bool follows_call_ = false;
};

}  // namespace

Strings callgrind_options(const LoopMarks& marks, bool keeps_threads_apart) {
  Strings options = {"--tool=callgrind",
                     "--combine-dumps=yes",
                     "--dump-instr=yes",
                     "--dump-line=no",
                     "--compress-pos=no",
                     "--compress-strings=no",
                     "--separate-recs=1",
                     keeps_threads_apart ? "--separate-threads=yes" : "--separate-threads=no"};
  const Triggers triggers(marks);
  append(options, {triggers.start, triggers.resume, triggers.pause, triggers.finish});
  return options;
}

TimedLoops read_timed_loops(std::string_view text, const LoopMarks& marks) {
  LoopReader reader(marks);
  while (!text.empty()) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1);
    reader.read(trim(text.substr(0, end + 1)));
    text.remove_prefix(end + 1);
  }
  return reader.finish();
}

}  // namespace flopgate
