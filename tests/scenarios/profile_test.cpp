// Why a benchmark is slower.
#include "scenarios/support/kernel_project.hpp"

namespace {

constexpr const char* kTwoSteps = R"(#include <unistd.h>
static inline long mix(long x) {
  for (int i = 0; i < 20000; ++i) keep(x = x * x + 1);
  return x;
}
[[gnu::noinline]] void encode(long x) { keep(mix(x)); }
[[gnu::noinline]] void checksum(long x) { for (int i = 0; i < 60000; ++i) keep(x = x * x + 3); }
KERNEL(set_up) { for (int i = 0; i < 100; ++i) checksum(i); }
KERNEL(op) { encode(iteration); checksum(iteration); }
)";

}  // namespace

TEST_CASE("benchmarks that one function slows are one finding, with its line") {
  if (!can_trace()) return;
  const ProfiledProject project;
  start_kernel(project, kTwoSteps, "op/1\nop/2", "tolerance = '20%'");
  write_kernel(project, "\n" + flopgate::replace_all(kTwoSteps, "20000", "120000"));
  const fs::path evidence = project.outside("evidence.json");
  const fs::path stacks = project.outside("stacks.txt");
  const Answer answer = project.check({"--evidence", evidence, "--stacks", stacks}).exits(1);
  const Json::Value cause = answer.find("op/1")["causes"][0];
  INFO(answer.out);
  CHECK(cause["function"] == "encode(long)");
  CHECK(cause["changed"] == true);
  CHECK(cause["file"] == "kernel.cpp");
  CHECK(cause["line"] == 6);
  CHECK(cause["share"].asDouble() > 0.6);
  for (const std::string& text : {answer.out, answer.markdown}) {
    CHECK_THAT(text, has("Why it is slower") &&
                         has("encode(long) (changed), at kernel.cpp:6 in the inlined mix"));
    CHECK(text.find(" slows ") == text.rfind(" slows "));
  }
  CHECK_THAT(flopgate::read_file(stacks),
             has("head;op/2;") && has(";op;encode(long) ") && !has("set_up"));
  CHECK(project.judge("judge", {evidence}).exits(1).report["checks"] == answer.report["checks"]);

  const std::string annotations =
      project.shell("jq -r -f '" SOURCE_TREE "/action/annotations.jq' ../report.json");
  CHECK(flopgate::split(annotations, '\n').size() == 1);
  CHECK_THAT(annotations, has("::error file=kernel.cpp,line=6,title=") && has("likewise op/"));
}

TEST_CASE("waiting and the kernel are named, without debug information and outside pauses") {
  if (!can_trace()) return;
  const ProfiledProject project;
  const std::string code = std::string(kTwoSteps) + R"(#include <sys/mman.h>
[[gnu::noinline]] void fetch() { keep(0); }
[[gnu::noinline]] void grow() { keep(1); }
KERNEL(asleep) { fetch(); op(0); }
KERNEL(faults) { grow(); op(0); }
KERNEL(idle) { for (int i = 0; i < 1; ++i) checksum(i); })";
  start_kernel(project, code, "asleep\nfaults;paused=idle", "tolerance = '20%'", "");
  std::string slower = flopgate::replace_all(code, "keep(0);", "keep(usleep(1000));");
  slower = flopgate::replace_all(slower, "i < 1;", "i < 30;");
  write_kernel(project, flopgate::replace_all(slower, "keep(1);", R"(
  char* p = (char*)mmap(0, 1 << 20, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (int i = 0; i < 1 << 20; i += 4096) p[i] = 1;
  keep(munmap(p, 1 << 20));)"));
  const Answer answer = project.check().exits(1);
  INFO(answer.out);
  CHECK_THAT(answer.out, has("fetch() (changed), calling usleep, waiting\n"));
  const Json::Value cause = answer.find("faults")["causes"][0];
  CHECK(cause["function"] == "grow()");
  CHECK(cause["activity"] == "kernel");
  CHECK_THAT(answer.out, !has("idle"));
}

TEST_CASE("a profile that fails is a note, and a check that passes takes none") {
  if (!can_trace()) return;
  const ProfiledProject project;
  start_kernel(project, kTwoSteps, "op", "tolerance = '50%'");
  CHECK_THAT(project.check().exits(0).err, !has("profiling"));
  write_kernel(project, flopgate::replace_all(kTwoSteps, "20000", "400000"));
  const Answer answer = check_without_ptrace(project).exits(1);
  CHECK(answer.status_of("op") == "worse");
  CHECK_THAT(answer.out, has("no profile of op: this machine forbids ptrace"));
}
