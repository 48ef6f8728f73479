// Executed FLOPs of each family of instructions, and of code that is hard to follow.
#include <fmt/format.h>

#include "scenarios/support/kernel_project.hpp"
#include "support/random.hpp"

namespace {

bool processor_has(const std::string& feature) {
  return flopgate::contains(flopgate::replace_all(flopgate::read_file("/proc/cpuinfo"), "\n", " "),
                            " " + feature + " ");
}

struct HandCount {
  std::string name;
  std::string feature;
  std::string instructions;
  int flops;
};

// Runs it a hundred times. The carry flag must get past whatever counts it.
std::string kernel_of(const HandCount& one) {
  return fmt::format(
      "KERNEL({}) {{ for (int i = 0; i < 100; ++i) asm volatile(\"stc; {}; jc 1f; ud2; 1:\" ::: "
      "\"rax\", \"cc\", \"memory\"); }}\n",
      one.name, flopgate::replace_all(one.instructions, "%", "%%"));
}

std::string masked(const std::string& bits, const std::string& instruction) {
  return fmt::format("mov ${}, %eax; kmovd %eax, %k3; {}%{{%k3%}}", bits, instruction);
}

}  // namespace

TEST_CASE("each family of instructions is counted as by hand") {
  if (!can_trace()) return;
  const std::string zmm = " %zmm1, %zmm2, %zmm3";
  const std::vector<HandCount> families = {
      {"x87", "fpu", "fld1; fld1; faddp; fstp %st(0)", 1},
      {"sse", "sse2", "mulps %xmm1, %xmm2; addsd zeros(%rip), %xmm1", 5},
      {"fma", "fma", "vfmadd231pd zeros(%rip), %ymm1, %ymm2; vbroadcasti128 zeros(%rip), %ymm0", 8},
      {"wide", "avx512f", "vfmadd231ps zeros(%rip), %zmm17, %zmm3; vmaxps" + zmm, 32},
      {"masks", "avx512bw", masked("0x10f07", "vfmadd231ps" + zmm), 14},
      {"few_lanes", "avx512vl", masked("0xfe", "vaddpd %ymm1, %ymm2, %ymm3"), 3},
      {"scalar_off", "avx512bw", masked("2", "vaddss %xmm1, %xmm2, %xmm3"), 0},
      {"bf16", "avx512_bf16", "vdpbf16ps" + zmm, 64},
      {"vnni", "avx512_vnni", "vpdpbusd" + zmm + "; " + masked("7", "vpdpwssd" + zmm), 128 + 12},
      {"fp16", "avx512_fp16", "vfmadd231ph" + zmm + "; " + masked("0x80000001", "vmulph" + zmm),
       66},
      // 5 rows and 3 columns, from 8 pairs of bf16 or 8 fours of bytes.
      {"tiles", "amx_bf16",
       "ldtilecfg shapes(%rip); tdpbf16ps %tmm2, %tmm1, %tmm0; tdpbssd %tmm2, %tmm1, %tmm0; "
       "tilerelease",
       2 * 5 * 3 * (16 + 32)}};
  std::string code = R"(#include <unistd.h>
static char zeros[64] asm("zeros") __attribute__((used, aligned(64)));
static struct { char start[16]; short bytes[16]; char rows[16]; } shapes asm("shapes")
    __attribute__((used)) = {{1}, {12, 32, 12}, {5, 5, 8}};
KERNEL(set_up) { syscall(158, 0x1023, 18); }  // asks for the tiles
)";
  std::string cases;
  for (const HandCount& family : families) {
    if (!processor_has(family.feature)) WARN("not counted, without " << family.feature);
    if (!processor_has(family.feature)) continue;
    code +=
        flopgate::replace_all(flopgate::replace_all(kernel_of(family), "%%{", "%{"), "%%}", "%}");
    cases += family.name + "\n";
  }
  const Project project;
  commit_kernel(project, code, std::string(flopgate::trim(cases)), "executed = true");
  const Answer answer = project.check().exits(0);
  for (const HandCount& family : families) {
    if (!processor_has(family.feature)) continue;
    CHECK(answer.find(family.name, "executed_flops")["head"] == std::to_string(100 * family.flops));
  }
}

TEST_CASE("generated code, exceptions and new threads are followed, also around a child process") {
  if (!can_trace()) return;
  const Project project;
  commit_kernel(project, R"(#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
static void add(int times) { while (times-- > 0) asm volatile("addsd %%xmm0, %%xmm0" ::: "xmm0"); }
KERNEL(rewritten) {
  static char* page = (char*)mmap(0, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (const char* code : (const char*[]){"\xf2\x0f\x58\xc0\xc3", "\x0f\x58\xc0\xc3", "\x66\x0f\x58\xc0\xc3"}) {
    strcpy(page, code);
    ((void (*)())page)();
  }
}
[[gnu::noinline]] void fail() { add(3); throw 1; }
KERNEL(throws) { try { fail(); add(100); } catch (int) { add(4); } }
KERNEL(threads) {
  pthread_t all[3];
  for (auto& one : all) pthread_create(&one, 0, [](void*) -> void* { add(1000); return 0; }, 0);
  for (auto& one : all) pthread_join(one, 0);
}
KERNEL(forks) { if (system("exit 3") == 3 << 8) add(5); }
)",
                "rewritten\nthrows\nthreads\nforks", "executed = true");
  const Answer answer = project.check().exits(0);
  for (const auto& [name, flops] :
       {std::pair("rewritten", "7"), {"throws", "7"}, {"threads", "3000"}, {"forks", "5"}}) {
    CHECK(answer.find(name, "executed_flops")["head"] == flops);
  }
}

TEST_CASE(
    "the tracer counts random programs as valgrind does, which serves where ptrace is forbidden") {
  if (!can_trace()) return;
  if (!flopgate::find_program("valgrind", flopgate::current_environment()) ||
      !processor_has("avx2")) {
    WARN("TEST SKIPPED: it needs valgrind and AVX2");
    return;
  }
  Random random(16);
  std::string code = "float x[999]; double y[999]; unsigned seed;\nKERNEL(f0) {}\n";
  for (int f = 1; f <= 12; ++f) {
    code += fmt::format("KERNEL(f{}) {{ switch ((seed = seed * 69069 + 1) >> 20 & 7) {{\n", f);
    for (int label = 0; label < 8; ++label) {
      code += fmt::format(
          "case {}: for (int i = 0; i < {}; ++i) {}[i] {}= {}[i + 9] * 0.5f; f{}(0); {}\n", label,
          random.between(20, 900), "xy"[random.between(0, 1)], "+-*"[random.between(0, 2)],
          "xy"[random.between(0, 1)], random.between(0, f - 1), random.chance(0.7) ? "break;" : "");
    }
    code += "}}\n";
  }
  code += "KERNEL(all) { seed = 1; for (int i = 0; i < 20; ++i) f12(0); }";
  const Project project;
  commit_kernel(project, code, "all", "executed = true",
                "-ftree-vectorize -fvect-cost-model=dynamic -mavx2 -mfma");
  const Answer traced = project.check().exits(0);
  const Answer emulated = check_without_ptrace(project).exits(0);
  const auto count = [](const Answer& answer, const char* metric) {
    return std::stod(answer.find("all", metric)["head"].asString());
  };
  CHECK(count(traced, "executed_flops") > 10'000);
  CHECK(count(traced, "executed_flops") == count(emulated, "executed_flops"));
  CHECK(count(traced, "instructions") == Approx(count(emulated, "instructions")).epsilon(0.01));
  CHECK(flopgate::contains(emulated.out, "hides AVX-512") == processor_has("avx512f"));
}

TEST_CASE("an instruction that cannot be weighed is an error") {
  if (!can_trace()) return;
  const Project project;
  // It runs only where it is counted, as no processor of today has 3DNow.
  commit_kernel(project, R"(#include <stdlib.h>
KERNEL(old) { if (getenv("GOMP_SPINCOUNT")) asm volatile("pfadd %mm0, %mm1"); })",
                "old", "executed = true");
  CHECK_THAT(project.check().exits(2).err, has("pfadd in old cannot be weighed"));
}
