#include "measure/weigh_profile.hpp"

#include "measure/x86_flops.hpp"
#include "system/elf_code.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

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

Execution weigh_profile(const Profile& profile, double iterations) {
  const X86Decoder decoder;
  std::map<std::string_view, ElfCode> objects;
  std::map<std::string_view, int> stub_lengths;
  Execution all;
  double undecoded = 0;
  for (const auto& [at, times] : profile) {
    const auto count = static_cast<double>(times);
    all.instructions += count;
    all.by_function[function_name(at)] += count / iterations;
    if (at.object == kUnknownObject) {
      if (++stub_lengths[at.function] <= kLongestStub) continue;
      throw Error(
          "it runs code that is in no file's text section, as a JIT compiler's is; count a build "
          "without that");
    }
    const ElfCode& code = objects.try_emplace(at.object, at.object).first->second;
    const std::optional<int> flops = decoder.flops_of(code.from(at.address));
    all.flops += count * flops.value_or(0);
    if (!flops) undecoded += count;
  }
  if (undecoded > kUndecodedShareBorne * all.instructions) {
    throw Error(
        "{:.0f} of its {:.0f} instructions are unknown to Capstone; build flopgate with a newer "
        "one",
        undecoded, all.instructions);
  }
  all.flops /= iterations;
  all.instructions /= iterations;
  return all;
}

}  // namespace flopgate
