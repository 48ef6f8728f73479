#include "measure/x86_flops.hpp"

#include <capstone.h>

#include <set>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

bool is_x87_arithmetic(std::string_view mnemonic) {
  static const std::set<std::string_view> operations = {"add", "sub",  "subr", "mul",
                                                        "div", "divr", "sqrt"};
  if (!mnemonic.starts_with('f')) return false;
  mnemonic.remove_prefix(mnemonic.starts_with("fi") ? 2 : 1);  // with an integer operand
  if (mnemonic.ends_with('p')) mnemonic.remove_suffix(1);      // and pop
  return operations.contains(mnemonic);
}

int flops_per_lane(std::string_view operation) {
  static const std::set<std::string_view> single = {"add",   "sub", "mul",    "div",  "sqrt",
                                                    "rsqrt", "rcp", "addsub", "hadd", "hsub"};
  if (operation.starts_with('v')) operation.remove_prefix(1);
  if (single.contains(operation)) return 1;
  for (const char* fused : {"fmadd", "fmsub", "fnmadd", "fnmsub", "dp"}) {
    if (operation.starts_with(fused)) return 2;
  }
  return 0;
}

int flops_in(std::string_view mnemonic, std::string_view operands) {
  if (is_x87_arithmetic(mnemonic)) return 1;
  const int bytes = contains(operands, "ymm") ? 32 : 16;
  for (const auto& [suffix, lanes] :
       {std::pair("ss", 1), {"sd", 1}, {"ps", bytes / 4}, {"pd", bytes / 8}}) {
    if (mnemonic.ends_with(suffix))
      return lanes * flops_per_lane(mnemonic.substr(0, mnemonic.size() - 2));
  }
  return 0;
}

}  // namespace

X86Decoder::X86Decoder() {
  if (const cs_err error = cs_open(CS_ARCH_X86, CS_MODE_64, &capstone_); error != CS_ERR_OK) {
    throw Error("Capstone cannot decode x86-64: {}", cs_strerror(error));
  }
}

X86Decoder::~X86Decoder() {
  cs_close(&capstone_);
}

std::optional<int> X86Decoder::flops_of(std::string_view code) const {
  cs_insn* instruction = nullptr;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(code.data());
  if (cs_disasm(capstone_, bytes, code.size(), 0, 1, &instruction) == 0) return std::nullopt;
  const int flops = flops_in(instruction->mnemonic, instruction->op_str);
  cs_free(instruction, 1);
  return flops;
}

}  // namespace flopgate
