#include "probes/trace/traced_launch.hpp"

namespace flopgate {

TracedLaunch::TracedLaunch(const Benchmark& benchmark, LaunchOptions options, trace::Orders orders)
    : benchmark_(benchmark), folder_(benchmark.program->scratch / "trace") {
  const Program& program = *benchmark.program;
  const std::optional<LoopMarks> marks = program.harness->loop_marks(benchmark);
  if (trace::kIsX86) orders.marks = marks;
  if (marks) orders.launchers = marks->launchers;
  if (marks && options.purpose >= Purpose::kCount) orders.last_loop = marks->counted_loop;
  orders.timed_functions = program.harness->timed_functions();
  orders.own_folder = fs::canonical(program.scratch) / "";
  remove_tree(folder_);
  trace::write_orders(folder_, orders);
  options.wrapper = {fs::read_symlink("/proc/self/exe"), trace::kTraceFlag, folder_};
  launch_.emplace(Launch{{&benchmark}, std::move(options)});
}

Traced TracedLaunch::finish() {
  Launched launched = launch_->finish();
  std::optional<trace::Trace> trace = trace::read_trace(folder_);
  if (trace && trace->is_refused) throw Untraceable("{}", trace->error);
  if (trace && !trace->error.empty()) throw Error("{}", trace->error);
  const Result& result = launched.results.front();
  const bool was_ended = trace && trace->was_ended;
  if (result.blames_machine && !was_ended) {
    throw MachineFault("this machine cannot trace {}: {}", benchmark_.id.name, result.message);
  }
  if (!trace || (!was_ended && result.outcome != Outcome::kRan)) {
    throw Error("see that it runs under a debugger, or take a smaller case\nunder ptrace: {}",
                result.message);
  }
  return {std::move(*trace), std::move(launched)};
}

std::pair<std::size_t, std::size_t> own_loops(const Benchmark& benchmark, std::size_t loops,
                                              const Launched& launched) {
  const LoopMarks marks = benchmark.program->harness->loop_marks(benchmark).value();
  if (loops == 0) throw Error("its timed loop cannot be found {}", marks.if_missing);
  const std::size_t namesakes = launched.cases_run;
  if (namesakes <= 1) return {0, loops};
  if (loops % namesakes != 0 || !marks.is_regular) {
    throw Error("its loop cannot be told from those of other cases of its name; rename it");
  }
  const std::size_t end = loops / namesakes * benchmark.listed_occurrence;
  return {end - loops / namesakes, end};
}

trace::CountedLoop shortest_loop(const Benchmark& benchmark, const Traced& traced) {
  const std::vector<trace::CountedLoop>& loops = traced.trace.loops;
  auto [best, end] = own_loops(benchmark, loops.size(), traced.launched);
  const Result& result = traced.launched.results.front();
  if (const int number = benchmark.program->harness->loop_marks(benchmark)->counted_loop) {
    if (result.outcome == Outcome::kErrored) throw Error("{}", result.message);
    if (std::ssize(loops) != number) throw Error("it ended before its loop had warmed up");
    trace::CountedLoop loop = loops.back();
    loop.iterations = number;
    return loop;
  }
  for (std::size_t i = best; i < end; ++i) {
    if (loops[i].iterations <= loops[best].iterations) best = i;
  }
  trace::CountedLoop loop = loops[best];
  if (loop.iterations == 0) loop.iterations = result.runs.back().iterations / result.threads;
  if (!(loop.iterations >= 1)) throw Error("it does not report its iterations");
  return loop;
}

}  // namespace flopgate
