#include "probes/count/weights.hpp"

#include <map>
#include <set>

#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate::trace {
namespace {

bool is_x87_arithmetic(std::string_view name) {
  static const std::set<std::string_view> operations = {"add", "sub",  "subr", "mul",
                                                        "div", "divr", "sqrt"};
  static const std::set<std::string_view> functions = {
      "fsin", "fcos", "fsincos", "fptan", "fpatan", "f2xm1", "fyl2x", "fyl2xp1", "fscale"};
  if (functions.contains(name)) return true;
  name.remove_prefix(name.starts_with("fi") ? 2 : 1);  // with an integer operand
  if (name.ends_with('p')) name.remove_suffix(1);      // and pop
  return operations.contains(name);
}

// `operation` is a name without its v and its type.
std::optional<int> flops_per_lane(std::string_view operation) {
  static const std::map<std::string_view, int> arithmetic = {
      {"add", 1},   {"sub", 1},    {"mul", 1},    {"div", 1},      {"sqrt", 1},   {"rsqrt", 1},
      {"rcp", 1},   {"addsub", 1}, {"hadd", 1},   {"hsub", 1},     {"scalef", 1}, {"fmadd", 2},
      {"fmsub", 2}, {"fnmadd", 2}, {"fnmsub", 2}, {"fmaddsub", 2}, {"dp", 2},     {"fmsubadd", 2},
      {"dpbf", 4},  {"fmulc", 6},  {"fcmulc", 6}, {"fmaddc", 8},   {"fcmaddc", 8}};
  static const Strings others = split(
      "and blend broadcast cmp comi compress cvt expand extract fixupimm fpclass frcz gather "
      "getexp getmant insert maskmov max min mov or p range reduce rndscale round scatter "
      "shuf test ucomi unpck xor",
      ' ');
  // Digits give the order of the operands, or the precision.
  const auto found = arithmetic.find(operation.substr(0, operation.find_first_of("123")));
  if (found != arithmetic.end()) return found->second;
  const auto begins = [&](const std::string& other) { return operation.starts_with(other); };
  return std::ranges::any_of(others, begins) ? std::optional(0) : std::nullopt;
}

std::optional<Weight> weight_of_vector(std::string_view name, int bits) {
  if (name.starts_with('v')) name.remove_prefix(1);
  // VNNI adds four products of bytes, or two of words, to each lane.
  if (name.starts_with("pdpb")) return Weight{bits / 32, 8};
  if (name.starts_with("pdpw")) return Weight{bits / 32, 4};
  if (name.starts_with("p4dp")) return std::nullopt;
  for (const auto& [type, lane_bits] : {std::pair<std::string_view, int>("ss", bits),
                                        {"sd", bits},
                                        {"sh", bits},
                                        {"ph", 16},
                                        {"bf16", 16},
                                        {"ps", 32},
                                        {"pd", 64}}) {
    if (!name.ends_with(type)) continue;
    name.remove_suffix(type.size());
    const std::optional<int> per_lane = flops_per_lane(name);
    if (!per_lane) return std::nullopt;
    // A complex number takes two halves.
    return Weight{bits / (name.ends_with('c') && type == "ph" ? 32 : lane_bits), *per_lane};
  }
  return Weight{};
}

bool uses_vectors(const Instruction& instruction) {
  return std::ranges::any_of(instruction.operands, [](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operand.reg.value >= ZYDIS_REGISTER_XMM0 && operand.reg.value <= ZYDIS_REGISTER_ZMM31;
  });
}

}  // namespace

std::optional<Instruction> Instruction::decode(std::string_view code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  Instruction found{};
  const ZyanStatus status =
      ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &found, found.operands.data());
  return ZYAN_SUCCESS(status) ? std::optional(found) : std::nullopt;
}

std::optional<Weight> weight_of(const Instruction& instruction) {
  const std::string_view name = instruction.name();
  if (instruction.meta.isa_ext == ZYDIS_ISA_EXT_X87)
    return Weight{1, is_x87_arithmetic(name) ? 1 : 0};
  // A lane of the result has four bytes, and each product counts twice.
  if (name == "tdpbf16ps" || name == "tdpfp16ps") return Weight{.per_tile_bytes = 0.25};
  if (name.starts_with("tdpb")) return Weight{.per_tile_bytes = 0.5};
  if (instruction.meta.isa_ext == ZYDIS_ISA_EXT_AMD3DNOW || name.starts_with("tdp") ||
      name.starts_with("tcmm") || name.starts_with("tmm")) {
    return std::nullopt;
  }
  if (!uses_vectors(instruction)) return Weight{};
  std::optional<Weight> weight =
      weight_of_vector(name, std::max<int>(instruction.avx.vector_length, 128));
  if (weight && weight->per_lane > 0 && instruction.avx.mask.reg > ZYDIS_REGISTER_K0) {
    weight->mask = instruction.avx.mask.reg - ZYDIS_REGISTER_K0;
  }
  return weight;
}

void refuse_to_weigh(std::string_view code, std::string_view place) {
  const std::optional<Instruction> known = Instruction::decode(code);
  std::string bytes = "of the bytes";
  for (const unsigned char byte : code.substr(0, 8)) bytes += fmt::format(" {:02x}", byte);
  throw Error("the instruction {} in {} cannot be weighed; count a build for an older processor",
              known ? known->name() : bytes, place);
}

}  // namespace flopgate::trace
