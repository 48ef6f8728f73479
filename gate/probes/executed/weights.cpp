#include "probes/executed/weights.hpp"

#include <capstone.h>
#include <elf.h>

#include <cstring>
#include <fstream>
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

// The linker's stubs are in no text section either, but are no longer than this.
constexpr int kLongestStub = 4;

// A system library may hold an instruction that is newer than the decoder.
constexpr double kUndecodedShareBorne = 0.001;

// A name that stays the same from one build to the next.
std::string function_name(const CodeAddress& at) {
  if (at.object == kUnknownObject) return "(linker stubs)";
  if (at.function.starts_with("0x")) {
    return fmt::format("(no symbol, {})", fs::path(at.object).filename().string());
  }
  return std::string(
      at.function.substr(0, std::min(at.function.find(" [clone "), at.function.find('@'))));
}

}  // namespace

ElfCode::ElfCode(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  const auto read = [&](std::uint64_t offset, void* into, std::uint64_t bytes) {
    file.seekg(static_cast<std::streamoff>(offset));
    if (!file.read(static_cast<char*>(into), static_cast<std::streamsize>(bytes))) {
      throw Error("cannot read the code of {}", path.string());
    }
  };
  Elf64_Ehdr header{};
  read(0, &header, sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_machine != EM_X86_64) {
    throw Error("{} is no x86-64 code", path.string());
  }
  for (std::uint64_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    read(header.e_phoff + i * header.e_phentsize, &segment, sizeof segment);
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    std::string& code =
        segments_.emplace_back(segment.p_vaddr, std::string(segment.p_filesz, '\0')).second;
    read(segment.p_offset, code.data(), code.size());
  }
}

std::string_view ElfCode::from(std::uint64_t address) const {
  for (const auto& [start, code] : segments_) {
    if (address >= start && address - start < code.size()) {
      return std::string_view(code).substr(address - start);
    }
  }
  return {};
}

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

Observation weigh_profile(const Profile& profile, double iterations) {
  const X86Decoder decoder;
  std::map<std::string_view, ElfCode> objects;
  std::map<std::string_view, int> stub_lengths;
  Observation all;
  double instructions = 0;
  double all_flops = 0;
  double undecoded = 0;
  for (const auto& [at, times] : profile) {
    const auto count = static_cast<double>(times);
    instructions += count;
    all.by_function[function_name(at)] += count / iterations;
    if (at.object == kUnknownObject) {
      if (++stub_lengths[at.function] <= kLongestStub) continue;
      throw Error(
          "it runs code that is in no file's text section, as a JIT compiler's is; count a build "
          "without that");
    }
    const ElfCode& code = objects.try_emplace(at.object, at.object).first->second;
    const std::optional<int> flops = decoder.flops_of(code.from(at.address));
    all_flops += count * flops.value_or(0);
    if (!flops) undecoded += count;
  }
  if (undecoded > kUndecodedShareBorne * instructions) {
    throw Error(
        "{:.0f} of its {:.0f} instructions are unknown to Capstone; build flopgate with a newer "
        "one",
        undecoded, instructions);
  }
  all.counts[Metric::kExecutedFlops] = all_flops / iterations;
  all.counts[Metric::kInstructions] = instructions / iterations;
  return all;
}

}  // namespace flopgate
