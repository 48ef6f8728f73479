#include "probes/executed/weights.hpp"

#include <string>
#include <vector>

#include "support/catch.hpp"

using namespace flopgate;

TEST_CASE("an instruction weighs its lanes, twice if it multiplies and adds") {
  // The bytes are those of the GNU assembler.
  const std::vector<std::pair<std::string, int>> instructions = {
      {"\xf3\x0f\x58\xd1", 1},          // addss %xmm1,%xmm2
      {"\xf2\x0f\x5e\x10", 1},          // divsd (%rax),%xmm2
      {"\x0f\x59\xd1", 4},              // mulps %xmm1,%xmm2
      {"\x66\x0f\x51\xd1", 2},          // sqrtpd %xmm1,%xmm2
      {"\xc5\xf4\x5c\x10", 8},          // vsubps (%rax),%ymm1,%ymm2
      {"\xc5\xf1\x59\xd0", 2},          // vmulpd %xmm0,%xmm1,%xmm2
      {"\xc5\xf5\x7c\xd0", 4},          // vhaddpd %ymm0,%ymm1,%ymm2
      {"\xc5\xf7\xd0\xd0", 8},          // vaddsubps %ymm0,%ymm1,%ymm2
      {"\xc5\xfc\x52\xd1", 8},          // vrsqrtps %ymm1,%ymm2
      {"\xc4\xe2\x75\xb8\xd0", 16},     // vfmadd231ps %ymm0,%ymm1,%ymm2
      {"\xc4\xe2\xf1\x9f\xd0", 2},      // vfnmsub132sd %xmm0,%xmm1,%xmm2
      {"\xc4\xe2\xf5\xa6\xd0", 8},      // vfmaddsub213pd %ymm0,%ymm1,%ymm2
      {"\x66\x0f\x3a\x40\xd1\xff", 8},  // dpps $255,%xmm1,%xmm2
      {"\xde\xc1", 1},                  // faddp
      {"\xda\x38", 1},                  // fidivrl (%rax)
      {"\xd9\xfa", 1},                  // fsqrt
      {"\xc5\xf4\x5f\xd0", 0},          // vmaxps %ymm0,%ymm1,%ymm2
      {"\xc5\xf5\xfe\xd0", 0},          // vpaddd %ymm0,%ymm1,%ymm2
      {"\xc5\xf4\x57\xd0", 0},          // vxorps %ymm0,%ymm1,%ymm2
      {"\xf3\x0f\x5a\xd1", 0},          // cvtss2sd %xmm1,%xmm2
      {"\xc4\xe3\x75\x0c\xd0\x01", 0},  // vblendps $1,%ymm0,%ymm1,%ymm2
      {"\xc4\xe2\x7d\x13\xd1", 0},      // vcvtph2ps %xmm1,%ymm2
      {"\x48\x01\xc3", 0},              // add %rax,%rbx
      {"\xf3\x0f\x1e\xfa", 0},          // endbr64
  };
  const X86Decoder decoder;
  for (const auto& [code, flops] : instructions) {
    CAPTURE(code);
    CHECK(decoder.flops_of(code + "\x90") == flops);
  }
  CHECK(!decoder.flops_of(""));
  CHECK(!decoder.flops_of("\x06"));
}
