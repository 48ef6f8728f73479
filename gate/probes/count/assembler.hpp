// Writes the few x86-64 instructions that translated code is made of.
#pragma once

#include <cstring>
#include <initializer_list>

#include "probes/trace/object_file.hpp"

namespace flopgate::trace {

/// The registers, by their numbers in an instruction.
enum Register : std::uint8_t { kRax, kRcx, kRdx, kRbx, kRsp, kRbp, kRsi, kRdi };

/// Instructions between a register and 64 bits of memory, by their opcodes.
enum class Access : std::uint8_t {
  kAdd = 0x01,
  kAddFrom = 0x03,
  kSubtract = 0x29,
  kCompare = 0x3b,
  kStore = 0x89,
  kLoad = 0x8b
};

/// Short jumps, likewise.
enum class Jump : std::uint8_t {
  kBelow = 0x72,
  kEqual = 0x74,
  kNotAbove = 0x76,
  kLess = 0x7c,
  kRcxIsZero = 0xe3
};

/// None of them changes a flag, but for an Access that computes.
class Assembler {
 public:
  /// The program sees `local` at `remote`.
  Assembler(char* local, Word remote) : local_(local), remote_(remote), here_(remote) {}

  Word here() const { return here_; }
  char* local(Word address) const { return local_ + (address - remote_); }

  void copy(std::string_view code) { here_ += code.copy(local(here_), code.size()); }

  void bytes(std::initializer_list<int> all) {
    for (const int byte : all) *local(here_++) = static_cast<char>(byte);
  }

  void half_word(Word value) { copy({reinterpret_cast<const char*>(&value), 4}); }
  void word(Word value) { copy({reinterpret_cast<const char*>(&value), 8}); }

  /// With the memory at an offset in the thread's own area, which gs points to.
  void own(Access access, int reg, Word offset) {
    bytes({0x65, 0x48 | reg >> 3 << 2, static_cast<int>(access), 0x04 | (reg & 7) << 3, 0x25});
    half_word(offset);
  }

  /// movabs reg, value
  void constant(int reg, Word value) {
    bytes({0x48 | reg >> 3, 0xb8 | (reg & 7)});
    word(value);
  }

  void jump(Word target) {
    bytes({0xe9});
    distance_to(target);
  }

  /// From the end of these four bytes.
  void distance_to(Word target) { half_word(target - here_ - 4); }

  /// What `write` writes, which must be short, is skipped on a condition.
  template <typename Write>
  void unless(Jump jump, Write write) {
    bytes({static_cast<int>(jump), 0});
    const Word start = here_;
    write();
    *local(start - 1) = static_cast<char>(here_ - start);
  }

 private:
  char* local_;
  Word remote_;
  Word here_;
};

}  // namespace flopgate::trace
