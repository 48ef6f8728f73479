// What the copy does for instructions that this processor may lack, read rather than run.
#include "probes/count/code_cache.hpp"

#include <sys/mman.h>

#include "support/catch.hpp"

using namespace flopgate;

namespace {

struct Copied {
  std::string text;  // as Zydis prints it
  std::vector<double> flops_of_counters;
};

Copied copy_of(const std::string& code) {
  const auto map = [](std::size_t size, int rights) {
    void* memory = mmap(nullptr, size, rights, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    REQUIRE(memory != MAP_FAILED);
    return std::shared_ptr<char>(static_cast<char*>(memory),
                                 [size](char* at) { munmap(at, size); });
  };
  const auto page = map(4096, PROT_READ | PROT_WRITE | PROT_EXEC);
  const auto memory = map(trace::CodeCache::kCodeBytes, PROT_READ | PROT_WRITE);
  (code + "\xc3").copy(page.get(), 4096);
  trace::Image image(getpid());
  trace::CodeCache cache(image, memory.get(), 0, false);
  trace::Word at = cache.entry(reinterpret_cast<trace::Word>(page.get()));
  Copied copied;
  for (ZydisDisassembledInstruction one{}; one.info.mnemonic != ZYDIS_MNEMONIC_POP;
       at += one.info.length) {
    REQUIRE(ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, at, memory.get() + at,
                                               ZYDIS_MAX_INSTRUCTION_LENGTH, &one)));
    copied.text += lower_case(one.text) + "; ";
  }
  for (const trace::Counter& counter : cache.counters()) {
    copied.flops_of_counters.push_back(counter.flops);
  }
  return copied;
}

}  // namespace

TEST_CASE("a masked instruction counts the bits of its mask that have a lane") {
  struct Masked {
    std::string code;  // from the GNU assembler
    std::string counting;
    double flops_of_a_lane;
  };
  for (const auto& [code, counting, flops] : std::vector<Masked>{
           // vfmadd231ps %zmm1,%zmm2,%zmm3{%k3}
           {"\x62\xf2\x6d\x4b\xb8\xd9", "kmovw ecx, k3; and ecx, 0xffff;", 2},
           // vaddpd %ymm1,%ymm2,%ymm3{%k1}{z}
           {"\x62\xf1\xed\xa9\x58\xd9", "kmovw ecx, k1; and ecx, 0x0f;", 1},
           // vaddss %xmm1,%xmm2,%xmm3{%k7}
           {"\x62\xf1\x6e\x0f\x58\xd9", "kmovw ecx, k7; and ecx, 0x01;", 1},
           // vdpbf16ps %zmm1,%zmm2,%zmm3{%k2}
           {"\x62\xf2\x6e\x4a\x52\xd9", "kmovw ecx, k2; and ecx, 0xffff;", 4},
           // vpdpbusd %ymm1,%ymm2,%ymm3{%k4}
           {"\x62\xf2\x6d\x2c\x50\xd9", "kmovw ecx, k4; and ecx, 0xff;", 8},
           // vmulph %zmm1,%zmm2,%zmm3{%k5}
           {"\x62\xf5\x6c\x4d\x59\xd9", "kmovd ecx, k5; and ecx, 0xffffffff;", 1}}) {
    const Copied copied = copy_of(code);
    CHECK_THAT(copied.text, has(counting + " popcnt ecx, ecx; add "));
    CHECK(copied.flops_of_counters == std::vector<double>{0, flops});
  }
  // vmovups (%rax),%zmm3{%k3}; vfmadd231ps %zmm1,%zmm2,%zmm3
  const Copied whole = copy_of("\x62\xf1\x7c\x4b\x10\x18\x62\xf2\x6d\x48\xb8\xd9");
  CHECK(whole.flops_of_counters == std::vector<double>{32});
  CHECK_THAT(whole.text, !has("popcnt"));
}

TEST_CASE("an AVX-512 operand beside the code is reached from the copy") {
  // vaddps 0x1010140(%rip),%zmm17,%zmm3: a 32-bit distance is not scaled, as a short one is.
  CHECK_THAT(copy_of("\x62\xf1\x74\x40\x58\x1d\x40\x01\x01\x01").text,
             has("mov rsi, 0x") && has("vaddps zmm3, zmm17, ") && has("[rsi+0x1010140]"));
}
