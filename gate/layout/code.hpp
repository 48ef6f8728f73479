// The functions of a program: what each does, addresses aside, and what must be patched if it
// moves.
#pragma once

#include "layout/elf.hpp"

namespace flopgate {

inline constexpr int kJumpSize = 5;

/// An instruction's distance to something, other than a branch within its function.
struct Reference {
  enum class Kind : std::uint8_t { kBranch, kShortBranch, kAddress, kAccess };

  Kind kind;
  std::uint32_t field;  ///< Where the distance stands, from the function's start.
  std::uint32_t next;   ///< The instruction's end, which it is counted from.
  Address target;
  /// A short branch cannot reach far, so it goes by a long jump at this place beside the function.
  std::int32_t island = 0;
};

struct Loop {
  std::uint32_t start;
  std::size_t shape;  ///< A hash of its operations, without their operands.
};

struct Function {
  std::string name;  ///< With its source file, if it is local. Empty in a stripped program.
  Address address = 0;
  std::uint32_t size = 0;
  std::uint32_t alignment = 1;  ///< The most that the compiler can have asked for.
  bool can_move = false;
  bool can_forward = true;  ///< Whether a jump may overwrite its start: nothing branches into that.
  /// The room that it needs, islands included.
  std::uint32_t before = 0;
  std::uint32_t after = 0;
  /// A hash of its bytes without any address, and of the data and the libraries' names it refers
  /// to.
  std::size_t shape = 0;
  std::vector<Reference> references;
  std::vector<Loop> loops;  ///< By their start.

  bool holds(Address place) const { return place - address < size; }
};

/// One entry of a switch's table of jumps.
struct TableEntry {
  Address address;
  Address target;
  bool is_relative;  ///< Four bytes from the table's start, or else the target's eight.
};

struct Code {
  /// The bytes must outlive it. Throws Error, with a phrase that reads on from the file's name.
  explicit Code(std::string_view bytes);

  /// The index of the function that holds an address.
  std::optional<std::size_t> find(Address address) const;

  ElfFile file;
  std::vector<Function> functions;  ///< By address. None overlap.
  std::vector<TableEntry> table_entries;
};

}  // namespace flopgate
