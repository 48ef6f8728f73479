// Follows a program, with its threads and children, and finds its timed loops. It stops at their
// marks by the processor's debug registers, so the program's code stays as it is.
#pragma once

#include <array>
#include <set>

#include "probes/trace/address_space.hpp"

namespace flopgate::trace {

enum class Mark { kStart, kResume, kPause, kFinish, kPlan, kLoader, kReturn, kNextCase, kLabel };

/// A process, until it runs another program.
struct Image {
  explicit Image(pid_t process) : memory(process) {}

  AddressSpace memory;
  std::map<Mark, Word> marks;
  int plan_argument = 0;
  std::set<const ObjectFile*> searched;

  bool is_launcher = false;

  bool has_loop() const { return marks.contains(Mark::kStart) && marks.contains(Mark::kFinish); }
};

/// Thrown where a thread turns out to have been killed.
struct ThreadIsGone {};

struct Thread {
  pid_t id = 0;
  std::shared_ptr<Image> image;
  bool is_new = true;
  bool is_wanted = false;  ///< It has been told to stop.
  bool is_held = false;    ///< It stays stopped until none is wanted.
  bool is_leaving = false;
  bool is_in_loop = false;
  Word return_to = 0;  ///< Where Mark::kReturn is.
  std::vector<std::pair<Mark, Word>> armed;

  /// It must be stopped.
  Registers registers() const;
  void set(const Registers& registers) const;
};

/// This machine does not let us trace.
class TracingRefused : public Error {
  using Error::Error;
};

class Tracer {
 public:
  Tracer(Orders orders, fs::path folder) : orders_(std::move(orders)), folder_(std::move(folder)) {}
  virtual ~Tracer() = default;

  /// Runs the command, and returns its wait status. Throws Error, with a remedy.
  int run(char** command);

  /// Call it once the program has ended.
  virtual Trace take_trace() { return std::move(trace_); }

 protected:
  // What a kind of tracer does. The thread is stopped, and goes on afterwards unless it is held.

  virtual void prepare_program() const {}
  /// At most three, for a thread inside a loop.
  virtual std::vector<Mark> marks_in_loop() const { return {Mark::kFinish}; }
  virtual void at_mark(Thread& /*thread*/, Mark /*mark*/, const Registers& /*registers*/) {}
  /// The cases before the benchmark's own are over.
  virtual void at_own_case(Thread& /*thread*/) {}
  /// Whether the trap was the tracer's own.
  virtual bool at_trap(Thread& /*thread*/, const Registers& /*registers*/) { return false; }
  /// The thread is new, or was wanted.
  virtual void at_stop(Thread& /*thread*/) {}
  virtual void at_exit(Thread& /*thread*/) {}
  /// The last thread is at its Mark::kFinish.
  virtual void at_end_of_loop(Thread& /*thread*/, double /*iterations*/) {}
  /// Handles events until the program has ended.
  virtual void follow();

  /// Handles the next event, if one comes within so many seconds.
  bool handle_event(std::optional<double> seconds = {});
  static void interrupt(Thread& thread);
  bool wants_any() const;
  bool has_ended() const { return status_.has_value(); }
  void end_program();

  Orders orders_;
  fs::path folder_;
  Trace trace_;
  std::map<pid_t, Thread> threads_;
  int loop_threads_ = 0;  ///< That have started the present loop.
  int cases_begun_ = 0;

 private:
  void start(char** command);
  Thread& thread_of(pid_t id);
  void handle_stop(Thread& thread, int status);
  bool handle_trap(Thread& thread);
  void reach_mark(Thread& thread, Mark mark, Registers registers);
  void find_marks(Image& image) const;
  void replace_timer(const Thread& thread) const;
  void arm(Thread& thread) const;
  void resume(Thread& thread, int signal = 0);

  pid_t root_ = 0;
  std::optional<int> status_;
  int finished_threads_ = 0;
  int finished_loops_ = 0;
  double iterations_ = 0;
  std::optional<Word> first_plan_;
};

/// A figure of /proc/ID/status; zero if it is gone.
Word status_figure(pid_t id, std::string_view name);

// The kinds.

std::unique_ptr<Tracer> make_loop_counter(const Orders& orders, const fs::path& folder);
std::unique_ptr<Tracer> make_peak_watcher(const Orders& orders, const fs::path& folder);
std::unique_ptr<Tracer> make_stack_sampler(const Orders& orders, const fs::path& folder);

}  // namespace flopgate::trace
