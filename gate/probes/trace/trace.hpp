// The tracer is flopgate itself, started with kTraceFlag in front of a benchmark's command. It
// follows the program with ptrace. These are what it is told and what it answers, each in a file.
#pragma once

#include "harness/harness.hpp"

namespace flopgate::trace {

inline constexpr const char* kTraceFlag = "--trace";

#ifdef __x86_64__
inline constexpr bool kIsX86 = true;
#else
/// Elsewhere the tracer reads no register, and so takes only the peak of memory.
inline constexpr bool kIsX86 = false;
#endif

enum class Task { kInstructions, kAllocations, kPeakMemory, kSamples };

struct Orders {
  Task task = Task::kInstructions;
  std::optional<LoopMarks> marks;
  int iterations = 0;  ///< In place of those of the first loop, and of any that plans as many.
  int last_loop = 0;   ///< After which it ends the program, unless it is zero.
  Strings launchers;   ///< Programs that are not looked at.
  double enough_seconds = 0;  ///< Of samples, after which it ends the program.
  double most_seconds = 0;    ///< In all, likewise.
  Strings timed_functions;
  std::string own_folder;  ///< Lines are looked up for the programs and libraries in it.
};

struct SourceLine {
  std::string function;
  std::string file;
  int line = 0;
};

/// One address in a call stack, or one line of Python.
struct CallFrame {
  std::string function;
  std::string object;             ///< The program, the library or the Python file.
  std::vector<SourceLine> lines;  ///< From the innermost inlined function outwards.
  bool is_standard = false;       ///< It belongs to the language's library, wherever it lies.
  int python_start = 0;           ///< The first line of a Python function.
};

struct CountedLoop {
  double iterations = 0;  ///< Of each thread; zero if the marks do not say.
  Observation total;
  std::map<Metric, std::vector<CallStack>> stacks;  ///< Their places are in Trace::frames.
};

struct Trace {
  std::string error;        ///< With its remedy.
  bool is_refused = false;  ///< The error is that this machine allows no tracing.
  bool was_ended = false;   ///< By the tracer, so the harness has no result.
  bool ran_out = false;     ///< Of `most_seconds`.
  double peak_bytes = 0;
  std::vector<CountedLoop> loops;
  std::vector<CallFrame> frames;
  std::vector<CallStack> samples;  ///< In seconds.
  bool includes_set_up = false;
};

void write_orders(const fs::path& folder, const Orders& orders);
Orders read_orders(const fs::path& folder);
void write_trace(const fs::path& folder, const Trace& trace);

/// Nothing if the tracer did not get that far.
std::optional<Trace> read_trace(const fs::path& folder);

/// Takes the folder of the orders, and then the command. It ends as the program did.
[[noreturn]] void run_tracer(char** arguments);

}  // namespace flopgate::trace
