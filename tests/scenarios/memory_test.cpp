// The peak of memory, and the allocations of one iteration.
#include <fmt/format.h>

#include "scenarios/support/kernel_project.hpp"
#include "support/random.hpp"

namespace {

const std::string kExactMemory = std::string(kAnyTime) + "memory_tolerance = '0%'";

// Each iteration allocates 100,001 times; set-up and the first iteration do more.
constexpr const char* kAllocating = R"(#include <stdlib.h>
#include <string.h>
[[gnu::noinline]] void parse(int nodes) { while (nodes--) { char* p = new char[24]; keep(p); delete[] p; } }
[[gnu::noinline]] void print() {
  void* p = malloc(1000); keep(p); free(p);
  // MORE
}
KERNEL(set_up) { parse(7); }
KERNEL(op) { if (iteration == 0) parse(3); parse(100000); print(); }
)";

}  // namespace

TEST_CASE("one more allocation fails at 0%, names its line, and can be accepted") {
  if (!can_trace()) return;
  const Project project;
  start_kernel(project, kAllocating, "op", kExactMemory);
  write_kernel(project, flopgate::replace_all(kAllocating, "// MORE",
                                              "p = calloc(2, 4); keep(p); free(p);"));
  const fs::path evidence = project.outside("evidence.json");
  const Answer answer = project.check({"--evidence", evidence}).exits(1);
  CHECK(answer.status_of("op", "peak_memory") == "same");
  CHECK(answer.find("op", "allocated_bytes")["head"] == "2401008");
  const Json::Value check = answer.find("op", "allocations");
  CHECK(check["status"] == "worse");
  CHECK(check["base"] == "100001");
  CHECK(check["head"] == "100002");
  CHECK(check["causes"].size() == 1);
  for (const std::string& text : {answer.out, answer.markdown}) {
    CHECK_THAT(text, has("+1 allocation (1 -> 2) in print() (changed), at kernel.cpp:8"));
  }
  CHECK(project.judge("judge", {evidence}).exits(1).report["checks"] == answer.report["checks"]);

  project.accept().exits(0);
  CHECK(project.check().exits(0).status_of("op", "allocations") == "accepted");
}

TEST_CASE("a faster head that allocates the same passes, however its loop is run") {
  if (!can_trace()) return;
  const Project project;
  // It leaks, so more iterations would hold more.
  const std::string code = R"(#include <stdlib.h>
#include <string.h>
KERNEL(litter) { keep(malloc(5)); }
KERNEL(op) { keep(memset(malloc(20000), 1, 20000)); for (int i = 0; i < 400000; ++i) keep(i); })";
  start_kernel(project, code,
               "op/a;min_time=0.01\nop/b;iterations=50;paused=litter\nop/c;threads=2",
               kExactMemory);
  write_kernel(project, flopgate::replace_all(code, "400000", "4000"));
  const Answer answer = project.check().exits(0);
  for (const auto& [name, bytes] : {std::pair("op/a/min_time:0.010", "20000"),
                                    {"op/b/iterations:50", "20000"},
                                    {"op/c/threads:2", "40000"}}) {
    CHECK(answer.find(name, "allocated_bytes")["head"] == bytes);
    for (const char* metric : {"peak_memory", "allocations", "allocated_bytes"}) {
      CHECK(answer.status_of(name, metric) == "same");
    }
  }
}

TEST_CASE("random calls of every allocator are each counted once") {
  if (!can_trace()) return;
  const Strings calls = {"p = malloc(N); keep(p); free(p);",
                         "p = calloc(N / 64, 64); keep(p); free(p);",
                         "p = realloc(nothing, N); keep(p); free(p);",
                         "p = aligned_alloc(64, N); keep(p); free(p);",
                         "keep(posix_memalign(&p, 8, N)); keep(p); free(p);",
                         "p = operator new(N); keep(p); operator delete(p);",
                         "p = operator new[](N, std::nothrow); keep(p); operator delete[](p);",
                         "p = operator new(N, std::align_val_t(64)); keep(p); free(p);",
                         "munmap(mmap(0, N, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), N);"};
  Random random(16);
  std::string code =
      "#include <stdlib.h>\n#include <sys/mman.h>\n#include <new>\n"
      "void* volatile nothing;\nKERNEL(op) { void* p;\n";
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < 4 * calls.size(); ++i) {
    const std::int64_t times = random.between(1, 30);
    const std::int64_t size = 64 << random.between(0, 20);
    code += fmt::format("for (long i = 0, N = {}; i < {}; ++i) {{ {} }}\n", size, times,
                        calls[i % calls.size()]);
    count += times;
    bytes += times * size;
  }
  const Project project;
  commit_kernel(project, code + "}", "op",
                "memory_tolerance = { allocations = '0%', allocated_bytes = '0%' }");
  const Answer answer = project.check().exits(0);
  CHECK(answer.find("op", "allocations")["head"] == std::to_string(count));
  CHECK(answer.find("op", "allocated_bytes")["head"] == std::to_string(bytes));
  CHECK_THAT(answer.report.toStyledString(), !has("\"metric\" : \"peak_memory\""));
}

TEST_CASE("a mapping that grows counts, and the C library's own memory for a thread does not") {
  if (!can_trace()) return;
  const Project project;
  // The threads overlap, so that each needs a stack and an arena of its own.
  commit_kernel(project, R"(#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
static pthread_barrier_t all;
static void* work(void* given) { free(given); pthread_barrier_wait(&all); return 0; }
KERNEL(threads) {
  pthread_t some[3];
  pthread_barrier_init(&all, 0, 2 + iteration % 2);
  for (int i = 0; i < 2 + iteration % 2; ++i) pthread_create(some + i, 0, work, malloc(10));
  for (int i = 0; i < 2 + iteration % 2; ++i) pthread_join(some[i], 0);
}
KERNEL(grows) {
  munmap(mremap(mmap(0, 4096, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096, 8192, MREMAP_MAYMOVE), 8192);
})",
                "threads\ngrows", kExactMemory);
  const Answer answer = project.check().exits(0);
  CHECK(answer.find("threads", "allocated_bytes")["head"] == "30");
  CHECK(answer.find("grows", "allocated_bytes")["head"] == "12288");
}

TEST_CASE("a higher peak fails, though the head turns its rule off, and is found in the history") {
  if (!can_trace()) return;
  const Project project;
  const std::string code = R"(#include <stdlib.h>
#include <string.h>
KERNEL(set_up) { void* p = malloc(8 << 20); keep(memset(p, 1, 8 << 20)); free(p); }
KERNEL(op) {})";
  const std::string rule = "memory_tolerance = { peak_memory = '5%' }";
  start_kernel(project, code, "op", kAnyTime + rule);
  write_kernel(project, flopgate::replace_all(code, "8 <<", "12 <<"));
  project.commit();
  const std::string culprit = project.id();
  project.write("flopgate.toml", flopgate::replace_all(project.read("flopgate.toml"), rule,
                                                       "memory_tolerance = false"));
  const Answer answer = project.check().exits(1);
  const Json::Value check = answer.find("op", "peak_memory");
  CHECK(check["status"] == "worse");
  CHECK(std::stod(check["head"].asString()) - std::stod(check["base"].asString()) ==
        Approx(4 << 20).margin(1 << 19));
  CHECK_THAT(answer.out, has(" MiB") && has("memory_tolerance of peak_memory: 5% -> false"));
  CHECK_THAT(check_without_ptrace(project).exits(2).err,
             has("forbids ptrace") && has("SYS_PTRACE"));

  project.shell("git checkout -q .");
  project.commit();
  CHECK_THAT(project.flopgate({"bisect", "--good", "main"}).exits(0).out,
             has(culprit.substr(0, 7)) && has("peak_memory"));
  project.flopgate({"record", culprit}).exits(0);
  CHECK_THAT(project.flopgate({"history", "--json", "-"}).exits(0).out,
             has("\"name\":\"peak_memory\"") && has("\"metric\":\"peak_memory\""));
}

TEST_CASE("an allocator that cannot be seen is an error, and never a zero") {
  if (!can_trace()) return;
  const Project project;
  // Linked statically, with the names of Google Benchmark's loop and no others.
  project.write("bench.c", R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
__attribute__((noipa)) void _ZN9benchmark5State16StartKeepRunningEv(long* state) {}
__attribute__((noipa)) void _ZN9benchmark5State17FinishKeepRunningEv(long* state) {}
int main(int count, char** words) {
  long state[3] = {0, 0, 1};
  _ZN9benchmark5State16StartKeepRunningEv(state);
  free(malloc(1));
  _ZN9benchmark5State17FinishKeepRunningEv(state);
  while (--count > 0) {
    if (strcmp(words[count], "--benchmark_filter=.") == 0) puts("op");
    if (strncmp(words[count], "--benchmark_out=", 16) != 0) continue;
    fputs("{\"benchmarks\": [{\"name\": \"op\", \"iterations\": 1, \"real_time\": 1, \"cpu_time\": 1,"
          "\"time_unit\": \"ms\"}]}", fopen(words[count] + 16, "w"));
  }
})");
  const auto build = [&](const std::string& more) {
    project.write("flopgate.toml",
                  "[build]\ncommands = ['cc -static -fno-builtin bench.c -o {build}/bench'" + more +
                      "]\n" + kMainSuite + "[[rule]]\nmatch = '*'\n" + kExactMemory);
  };
  build("");
  project.commit();
  CHECK(project.check().exits(0).find("op", "allocations")["head"] == "1");
  build(", 'strip -w -K _ZN9benchmark* {build}/bench'");
  const Answer answer = project.check().exits(2);
  CHECK(answer.find("op", "allocations")["head"].isNull());
  CHECK_THAT(answer.err, has("its allocator cannot be seen") && has("peak_memory"));
}
