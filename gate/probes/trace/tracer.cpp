#include "probes/trace/tracer.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <csignal>

#include "text/glob.hpp"

namespace flopgate::trace {
namespace {

void transfer_registers(pid_t id, bool sets, Registers& registers) {
  iovec place{&registers, sizeof registers};
  if (ptrace(sets ? PTRACE_SETREGSET : PTRACE_GETREGSET, id, Word{NT_PRSTATUS}, &place) != 0) {
    throw ThreadIsGone();
  }
}

void set_debug_register(pid_t id, Word index, Word value) {
  constexpr Word kDebugRegisters = 848;  // in the kernel's `struct user`
  if (ptrace(PTRACE_POKEUSER, id, kDebugRegisters + 8 * index, value) == 0) return;
  if (errno == ESRCH) throw ThreadIsGone();
  throw TracingRefused("this machine has no debug registers ({}); use a virtual or a real one",
                       std::strerror(errno));
}

// The function's own name, which its mangled form holds too.
std::string last_name_in(std::string_view function) {
  if (function.starts_with('*')) return split(function.substr(1), '*').front();
  function = function.substr(0, function.find('('));
  return std::string(function.substr(function.rfind(':') + 1));
}

// A suffix such as .cold shows a part or a copy of the function.
bool is_named(std::string_view symbol, const std::string& mark) {
  if (mark.starts_with('*')) return glob_matches(mark, symbol) && !contains(symbol, ".cold");
  return !contains(symbol, ".") && readable_name(symbol).starts_with(mark);
}

// By name; a plan's has the argument that holds the iterations.
using WantedMarks = std::multimap<std::string, std::pair<Mark, int>>;

void add_marks(const AddressSpace::CodeMapping& code, const WantedMarks& wanted, Image& image) {
  std::set<std::string> clues;
  for (const auto& [name, mark] : wanted) clues.insert(last_name_in(name));
  for (const FunctionSymbol& symbol : code.file->functions()) {
    const auto is_clue = [&](const std::string& clue) { return contains(symbol.name, clue); };
    if (std::ranges::none_of(clues, is_clue)) continue;
    const std::optional<Word> offset = code.file->offset_of(symbol.address);
    for (const auto& [name, mark] : wanted) {
      if (!offset || !is_named(symbol.name, name)) continue;
      image.marks.emplace(mark.first, code.start + *offset - code.offset);
      if (mark.first == Mark::kPlan) image.plan_argument = mark.second;
    }
  }
}

Word entry_point_of(pid_t id) {
  const std::string all = read_file(fmt::format("/proc/{}/auxv", id));
  for (std::size_t at = 0; at + sizeof(Elf64_auxv_t) <= all.size(); at += sizeof(Elf64_auxv_t)) {
    Elf64_auxv_t entry{};
    std::memcpy(&entry, &all[at], sizeof entry);
    if (entry.a_type == AT_ENTRY) return entry.a_un.a_val;
  }
  throw ThreadIsGone();
}

sigset_t child_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  return signals;
}

}  // namespace

Registers Thread::registers() const {
  Registers all{};
  transfer_registers(id, false, all);
  return all;
}

void Thread::set(const Registers& registers) const {
  transfer_registers(id, true, const_cast<Registers&>(registers));
}

Word status_figure(pid_t id, std::string_view name) {
  const std::string all = try_read_file(fmt::format("/proc/{}/status", id)).value_or("");
  const std::size_t at = all.find(fmt::format("\n{}:", name));
  return at == std::string::npos ? 0 : std::strtoull(&all[at + name.size() + 2], nullptr, 10);
}

void Tracer::start(char** command) {
  std::array<int, 2> gate{};
  if (pipe2(gate.data(), O_CLOEXEC) != 0 || (root_ = fork()) < 0) fail_to("start", command[0]);
  if (root_ == 0) {
    close(gate[1]);
    char go = 0;
    if (read(gate[0], &go, 1) != 1) _exit(0);
    std::signal(SIGPIPE, SIG_DFL);
    // The leak checker traces its own process, which only one can do.
    const std::string leaks = environment_value("LSAN_OPTIONS").value_or("") + ":detect_leaks=0";
    setenv("LSAN_OPTIONS", leaks.c_str(), 1);
    prepare_program();
    execvp(command[0], command);
    std::perror(command[0]);
    _exit(127);
  }
  constexpr Word kOptions = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                            PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_EXITKILL;
  if (ptrace(PTRACE_SEIZE, root_, nullptr, kOptions) != 0) {
    throw TracingRefused(
        "this machine forbids ptrace ({}); allow it, in Docker with --cap-add SYS_PTRACE",
        std::strerror(errno));
  }
  thread_of(root_).is_new = false;
  const sigset_t signals = child_signal();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  if (write(gate[1], "", 1) != 1) fail_to("start", command[0]);
}

int Tracer::run(char** command) {
  start(command);
  follow();
  return *status_;
}

void Tracer::follow() {
  while (!has_ended()) handle_event();
}

// The others die with the tracer.
void Tracer::end_program() {
  trace_.was_ended = true;
  status_ = 0;
}

Thread& Tracer::thread_of(pid_t id) {
  const auto [found, is_new] = threads_.try_emplace(id);
  Thread& thread = found->second;
  if (!is_new) return thread;
  thread.id = id;
  const auto leader = threads_.find(static_cast<pid_t>(status_figure(id, "Tgid")));
  if (leader != threads_.end() && leader != found) {
    thread.image = leader->second.image;
    return thread;
  }
  thread.image = std::make_shared<Image>(id);
  const auto parent = threads_.find(static_cast<pid_t>(status_figure(id, "PPid")));
  if (parent != threads_.end()) {
    thread.image->marks = parent->second.image->marks;
    thread.image->plan_argument = parent->second.image->plan_argument;
    thread.image->is_launcher = parent->second.image->is_launcher;
  }
  return thread;
}

bool Tracer::handle_event(std::optional<double> seconds) {
  int status = 0;
  pid_t id = waitpid(-1, &status, __WALL | (seconds ? WNOHANG : 0));
  if (id == 0 && *seconds > 0) {
    const sigset_t signals = child_signal();
    const timespec limit{0, static_cast<long>(std::min(*seconds, 0.5) * 1e9)};
    sigtimedwait(&signals, nullptr, &limit);
    id = waitpid(-1, &status, __WALL | WNOHANG);
  }
  if (id < 0 && errno == ECHILD) throw Error("the tracer lost the program");
  if (id <= 0) return false;
  try {
    if (WIFSTOPPED(status)) {
      handle_stop(thread_of(id), status);
    } else {
      threads_.erase(id);
      if (id == root_) status_ = status;
    }
    if (wants_any()) return true;
    for (auto& [other, thread] : threads_) {
      if (std::exchange(thread.is_held, false)) resume(thread);
    }
  } catch (const ThreadIsGone&) {
    // Its end is the next event.
  }
  return true;
}

void Tracer::handle_stop(Thread& thread, int status) {
  int signal = WSTOPSIG(status);
  const int event = status >> 16;
  if (event == PTRACE_EVENT_STOP && signal != SIGTRAP && !thread.is_new) {
    thread.is_wanted = false;
    ptrace(PTRACE_LISTEN, thread.id, nullptr, nullptr);  // stopped by job control
    return;
  }
  if (event == PTRACE_EVENT_STOP) {
    if (std::exchange(thread.is_wanted, false) || thread.is_new) at_stop(thread);
    thread.is_new = false;
  } else if (event == PTRACE_EVENT_EXEC) {
    std::erase_if(threads_, [&](const auto& other) {
      return other.first != thread.id && other.second.image == thread.image;
    });
    thread = {.id = thread.id, .image = std::make_shared<Image>(thread.id), .is_new = false};
    const std::string name = try_read_file(fmt::format("/proc/{}/comm", thread.id)).value_or("");
    thread.image->is_launcher = any_glob_matches(orders_.launchers, trim(name));
    find_marks(*thread.image);
  } else if (event == PTRACE_EVENT_EXIT) {
    thread.is_leaving = true;
    thread.is_wanted = thread.is_held = false;
    at_exit(thread);
  }
  if (event != 0 || (signal == SIGTRAP && handle_trap(thread))) signal = 0;
  if (!thread.is_held && !has_ended()) resume(thread, signal);
}

bool Tracer::handle_trap(Thread& thread) {
  if (!orders_.marks) return false;
  const Registers registers = thread.registers();
  for (const auto& [mark, address] : thread.armed) {
    if (address != registers.rip) continue;
    reach_mark(thread, mark, registers);
    return true;
  }
  return at_trap(thread, registers);
}

void Tracer::reach_mark(Thread& thread, Mark mark, Registers registers) {
  Image& image = *thread.image;
  if (mark == Mark::kLoader) return find_marks(image);
  if (mark == Mark::kNextCase) {
    if (++cases_begun_ != orders_.marks->case_number) return;
    replace_timer(thread);
    return at_own_case(thread);
  }
  if (mark == Mark::kPlan) {
    Word& planned = image.plan_argument == 1 ? registers.rsi : registers.rdx;
    first_plan_ = first_plan_.value_or(planned);
    if (planned == first_plan_) planned = orders_.iterations;
    return thread.set(registers);
  }
  if (mark == Mark::kStart) {
    thread.is_in_loop = true;
    ++loop_threads_;
    if (orders_.marks->finish.empty() && orders_.marks->timer_table.empty()) {
      const std::vector<Word> calls = image.memory.return_addresses(registers);
      if (calls.size() < 3) throw Error("its stack cannot be unwound; build it with unwind tables");
      image.marks[Mark::kFinish] = calls[2] + 1;
    }
  }
  at_mark(thread, mark, registers);
  if (mark != Mark::kFinish) return;
  thread.is_in_loop = false;
  for (const int offset : orders_.marks->iterations_at) {
    iterations_ += static_cast<double>(image.memory.word_at(registers.rdi + offset));
  }
  if (++finished_threads_ < loop_threads_) return;
  at_end_of_loop(thread, iterations_ / loop_threads_);
  iterations_ = loop_threads_ = finished_threads_ = 0;
  if (++finished_loops_ == orders_.last_loop) end_program();
}

// Until they are found, it stops whenever the loader has mapped more libraries.
void Tracer::find_marks(Image& image) const {
  if (!orders_.marks || image.is_launcher) return;
  const LoopMarks& marks = *orders_.marks;
  WantedMarks wanted = {{marks.start, {Mark::kStart, 0}},        {marks.resume, {Mark::kResume, 0}},
                        {marks.pause, {Mark::kPause, 0}},        {marks.finish, {Mark::kFinish, 0}},
                        {marks.next_case, {Mark::kNextCase, 0}}, {marks.label, {Mark::kLabel, 0}},
                        {"_dl_debug_state", {Mark::kLoader, 0}}};
  for (const auto& [name, argument] : marks.plans) wanted.insert({name, {Mark::kPlan, argument}});
  wanted.erase("");
  for (const AddressSpace::CodeMapping& code : image.memory.read_mappings()) {
    if (code.file == nullptr || image.has_loop() || !image.searched.insert(code.file).second)
      continue;
    add_marks(code, wanted, image);
  }
  // Such a loop's end is known once it starts.
  if (marks.finish.empty() && image.marks.contains(Mark::kPause))
    image.marks.emplace(Mark::kFinish, 0);
}

// The program's entry point has had its turn, so two `ret` there can stand in for the two methods.
void Tracer::replace_timer(const Thread& thread) const {
  constexpr Word kReturns = 0xc3c3c3c3c3c3c3c3;
  constexpr Word kFirstMethod = 2 * sizeof(Word);
  Image& image = *thread.image;
  const Word entry = entry_point_of(thread.id);
  const auto write = [&](Word address, Word word) {
    if (ptrace(PTRACE_POKEDATA, thread.id, address, word) != 0) throw ThreadIsGone();
  };
  for (const AddressSpace::CodeMapping& code : image.memory.read_mappings()) {
    if (code.file == nullptr) continue;
    for (const Word table : code.file->variables_named(orders_.marks->timer_table)) {
      const Word methods = code.start + code.file->distance_to(table, code.offset) + kFirstMethod;
      write(entry, kReturns);
      write(methods, image.marks[Mark::kStart] = entry);
      write(methods + sizeof(Word), image.marks[Mark::kFinish] = entry + 1);
    }
  }
  if (!image.has_loop())
    throw Error("its timed loop cannot be found {}", orders_.marks->if_missing);
}

void Tracer::arm(Thread& thread) const {
  std::vector<Mark> marks = {Mark::kLoader, Mark::kNextCase};
  if (thread.image->has_loop())
    marks = thread.is_in_loop ? marks_in_loop() : std::vector{Mark::kStart};
  if (thread.image->has_loop() && !thread.is_in_loop && orders_.iterations > 0) {
    marks.push_back(Mark::kPlan);
  }
  std::vector<std::pair<Mark, Word>> wanted;
  for (const Mark mark : marks) {
    if (thread.image->marks.contains(mark)) wanted.emplace_back(mark, thread.image->marks.at(mark));
  }
  if (thread.return_to != 0) wanted.emplace_back(Mark::kReturn, thread.return_to);
  if (wanted == thread.armed) return;
  Word enabled = 0;
  for (Word i = 0; i < wanted.size(); ++i) {
    set_debug_register(thread.id, i, wanted[i].second);
    enabled |= Word{1} << 2 * i;
  }
  constexpr Word kControl = 7;
  set_debug_register(thread.id, kControl, enabled);
  thread.armed = wanted;
}

void Tracer::resume(Thread& thread, int signal) {
  if (!thread.is_leaving) arm(thread);
  // Any other stop cancels the request.
  if (thread.is_wanted) interrupt(thread);
  ptrace(PTRACE_CONT, thread.id, nullptr, static_cast<Word>(signal));
}

void Tracer::interrupt(Thread& thread) {
  thread.is_wanted =
      !thread.is_leaving && ptrace(PTRACE_INTERRUPT, thread.id, nullptr, nullptr) == 0;
}

bool Tracer::wants_any() const {
  return std::ranges::any_of(threads_, [](const auto& one) { return one.second.is_wanted; });
}

void run_tracer(char** arguments) {
  const fs::path folder = arguments[0];
  const Orders orders = read_orders(folder);
  const rlimit no_dump{};
  setrlimit(RLIMIT_CORE, &no_dump);
  int status = 0;
  try {
    const auto make = orders.task == Task::kPeakMemory ? make_peak_watcher
                      : orders.task == Task::kSamples  ? make_stack_sampler
                                                       : make_loop_counter;
    const std::unique_ptr<Tracer> tracer = make(orders, folder);
    status = tracer->run(arguments + 1);
    write_trace(folder, tracer->take_trace());
  } catch (const TracingRefused& refusal) {
    write_trace(folder, {.error = refusal.what(), .is_refused = true});
  } catch (const Error& error) {
    write_trace(folder, {.error = error.what()});
  }
  if (WIFSIGNALED(status)) {
    std::signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
  }
  _exit(WEXITSTATUS(status));
}

}  // namespace flopgate::trace
