// What an x86-64 instruction counts for.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>
#include <string_view>

namespace flopgate::trace {

struct Instruction : ZydisDecodedInstruction {
  /// The first in `code`; nothing if it is none.
  static std::optional<Instruction> decode(std::string_view code);

  std::string_view name() const { return ZydisMnemonicGetString(mnemonic); }

  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

struct Weight {
  int lanes = 0;
  int per_lane = 0;  ///< One for an addition, say, and two for each product that is added.
  int mask = 0;      ///< The register that chooses among the lanes at run time, if any.
  /// Of a product of tiles, whose shapes are set at run time: the FLOPs for each row of the result,
  /// byte in such a row, and byte in a row of the left factor.
  double per_tile_bytes = 0;

  /// With every lane on.
  int flops() const { return lanes * per_lane; }
};

/// Nothing if it may compute, and how much is not known.
std::optional<Weight> weight_of(const Instruction& instruction);

/// Throws Error for the code at `place`, which has no instruction with a weight.
[[noreturn]] void refuse_to_weigh(std::string_view code, std::string_view place);

}  // namespace flopgate::trace
