#include "probes/count/weights.hpp"

#include <set>
#include <string>
#include <vector>

#include "support/catch.hpp"
#include "support/random.hpp"
#include "text/strings.hpp"

using namespace flopgate;

TEST_CASE("an instruction weighs its lanes, twice if it multiplies and adds") {
  // The bytes are those of the GNU assembler.
  const std::vector<std::pair<std::string, int>> instructions = {
      {"\xf3\x0f\x58\xd1", 1},            // addss %xmm1,%xmm2
      {"\xf2\x0f\x5e\x10", 1},            // divsd (%rax),%xmm2
      {"\x0f\x59\xd1", 4},                // mulps %xmm1,%xmm2
      {"\x66\x0f\x51\xd1", 2},            // sqrtpd %xmm1,%xmm2
      {"\xc5\xf4\x5c\x10", 8},            // vsubps (%rax),%ymm1,%ymm2
      {"\xc5\xf1\x59\xd0", 2},            // vmulpd %xmm0,%xmm1,%xmm2
      {"\xc5\xf5\x7c\xd0", 4},            // vhaddpd %ymm0,%ymm1,%ymm2
      {"\xc5\xf7\xd0\xd0", 8},            // vaddsubps %ymm0,%ymm1,%ymm2
      {"\xc5\xfc\x52\xd1", 8},            // vrsqrtps %ymm1,%ymm2
      {"\xc4\xe2\x75\xb8\xd0", 16},       // vfmadd231ps %ymm0,%ymm1,%ymm2
      {"\xc4\xe2\xf1\x9f\xd0", 2},        // vfnmsub132sd %xmm0,%xmm1,%xmm2
      {"\xc4\xe2\xf5\xa6\xd0", 8},        // vfmaddsub213pd %ymm0,%ymm1,%ymm2
      {"\x66\x0f\x3a\x40\xd1\xff", 8},    // dpps $255,%xmm1,%xmm2
      {"\xde\xc1", 1},                    // faddp
      {"\xda\x38", 1},                    // fidivrl (%rax)
      {"\xd9\xfa", 1},                    // fsqrt
      {"\xc5\xf4\x5f\xd0", 0},            // vmaxps %ymm0,%ymm1,%ymm2
      {"\xc5\xf5\xfe\xd0", 0},            // vpaddd %ymm0,%ymm1,%ymm2
      {"\xc5\xf4\x57\xd0", 0},            // vxorps %ymm0,%ymm1,%ymm2
      {"\xf3\x0f\x5a\xd1", 0},            // cvtss2sd %xmm1,%xmm2
      {"\xc4\xe3\x75\x0c\xd0\x01", 0},    // vblendps $1,%ymm0,%ymm1,%ymm2
      {"\xc4\xe2\x7d\x13\xd1", 0},        // vcvtph2ps %xmm1,%ymm2
      {"\x62\xf2\x6d\x48\xb8\xd9", 32},   // vfmadd231ps %zmm1,%zmm2,%zmm3
      {"\x62\xf1\x6c\x18\x58\xd9", 16},   // vaddps {rn-sae},%zmm1,%zmm2,%zmm3
      {"\x62\xf2\x6e\x48\x52\xd9", 64},   // vdpbf16ps %zmm1,%zmm2,%zmm3
      {"\xc4\xe2\x6d\x50\xd9", 64},       // {vex} vpdpbusd %ymm1,%ymm2,%ymm3
      {"\x62\xf5\x6c\x48\x58\xd9", 32},   // vaddph %zmm1,%zmm2,%zmm3
      {"\x62\xf6\x6e\x48\x56\xd9", 128},  // vfmaddcph %zmm1,%zmm2,%zmm3
      {"\x62\xf2\x7d\x48\x4c\xd1", 16},   // vrcp14ps %zmm1,%zmm2
      {"\x62\xf2\x7e\x48\x72\xd1", 0},    // vcvtneps2bf16 %zmm1,%ymm2
      {"\xc4\xe2\x7d\x5a\x10", 0},        // vbroadcasti128 (%rax),%ymm2
      {"\x48\x01\xc3", 0},                // add %rax,%rbx
      {"\xf3\x0f\x1e\xfa", 0},            // endbr64
  };
  for (const auto& [code, flops] : instructions) {
    CAPTURE(code);
    CHECK(trace::weight_of(trace::Instruction::decode(code + "\x90").value()).value().flops() ==
          flops);
  }
  CHECK(!trace::Instruction::decode(""));
  CHECK(!trace::Instruction::decode("\x06"));
}

TEST_CASE("every instruction of a processor that is sold today has a weight") {
  const std::set<ZydisISASet> retired = {
      ZYDIS_ISA_SET_AMD3DNOW, ZYDIS_ISA_SET_AVX512ER_512, ZYDIS_ISA_SET_AVX512_4FMAPS_512,
      ZYDIS_ISA_SET_AVX512_4FMAPS_SCALAR, ZYDIS_ISA_SET_AVX512_4VNNIW_512};
  Random random(16);
  std::set<std::string_view> seen;
  std::set<std::string_view> unweighed;
  const Strings prefixes = {"\x0f",         "\x66\x0f",     "\xf2\x0f", "\xf3\x0f",
                            "\x66\x0f\x38", "\x66\x0f\x3a", "\xc5"};
  const auto byte = [&](int set, int free) {
    return static_cast<char>(set | (random.between(0, 255) & free));
  };
  for (int i = 0; i < 200'000; ++i) {
    std::string code = prefixes[i % prefixes.size()];
    if (i % 4 == 1) code = {'\xc4', byte(0xe0, 0x03), byte(0x78, 0x87)};
    if (i % 4 > 1) code = {'\x62', byte(0xf0, 0x07), byte(0x7c, 0x83), byte(0x08, 0x41)};
    code += {byte(0, 0xff), byte(0, 0xff)};
    const auto instruction = trace::Instruction::decode(code + std::string(8, '\x08'));
    if (!instruction || retired.contains(instruction->meta.isa_set)) continue;
    if (seen.insert(instruction->name()).second && !trace::weight_of(*instruction)) {
      unweighed.insert(instruction->name());
    }
  }
  CHECK(seen.size() > 1000);
  CAPTURE(unweighed);
  CHECK(unweighed.empty());
}
