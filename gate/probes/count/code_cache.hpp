// A copy of the code that a timed loop runs, block by block, with a counter in each. The processor
// runs the copy, so any instruction that it has can be counted, and at nearly its own speed;
// stopping at each would take a hundred thousand times as long.
//
// The copy lies in memory that the tracer shares with the program. Where it leads to code that has
// no copy yet, it traps. The stack holds the original return addresses, so exceptions work.
#pragma once

#include <unordered_map>

#include "probes/count/assembler.hpp"
#include "probes/count/weights.hpp"
#include "probes/trace/tracer.hpp"

namespace flopgate::trace {

/// What one step of a counter stands for.
struct Counter {
  CodeOrigin origin;
  double instructions = 0;
  double flops = 0;
};

/// Each thread counts in an area of its own.
struct ThreadArea {
  struct Site {
    Word context;
    Word counter;  ///< Its offset in the area. The next one counts bytes.
  };

  std::array<Word, 16> saved;  ///< Registers, while the copy borrows them.
  Word target;                 ///< Of an indirect jump.
  Word context;                ///< A hash of the return addresses on the stack.
  Word label;                  ///< In its upper half: the line that an interpreter says it runs.
  Word in_allocator;           ///< The stack pointer at its entry, or zero.
  alignas(64) std::array<char, 64> tile_shapes;
  std::array<Site, 1 << 16> sites;
  alignas(4096) std::array<Word, 1 << 19> counters;

  Word site_context() const { return context + label; }
  Site& site();
};

class CodeCache {
 public:
  static constexpr std::size_t kMostThreads = 512;
  static constexpr Word kCodeBytes = Word{256} << 20;
  static constexpr Word kBytes = kCodeBytes + kMostThreads * sizeof(ThreadArea);

  /// Why a thread stopped, and at which original address.
  struct Trap {
    enum class Kind { kExit, kStaleBlock, kLookup, kMark, kNewSite };

    Kind kind;
    Word address;
  };

  /// The program sees the kBytes at `local` at `remote`.
  CodeCache(Image& image, char* local, Word remote, bool counts_allocations);

  ThreadArea& area(std::size_t index) const;
  Word address_of_area(std::size_t index) const;

  /// Where to run the code at `address`. Throws Error if it cannot be copied or weighed.
  Word entry(Word address);

  /// The trap of the int3 at an address, or null.
  const Trap* trap_at(Word address) const;

  /// Sees to it that a jump traps no more, and returns where it leads.
  Word link(Word trap_address, const ThreadArea& area);

  /// The original of an address just after a system call, where a new thread or process begins.
  std::optional<Word> original_after_call(Word address) const;

  const std::vector<Counter>& counters() const { return counters_; }

  /// Returns its offset in an area.
  Word add_counter(const Counter& counter);

 private:
  using Block = std::vector<Instruction>;

  Word translate(Word address);
  void check_unchanged(Word address, std::size_t size);
  void count_block(const Block& block, const CodeOrigin& origin);
  void count_masked(const Weight& weight, const CodeOrigin& origin);
  void count_tiles(const Instruction& instruction, const Weight& weight, const CodeOrigin& origin);
  void count_allocation(Word address, const CodeOrigin& origin);
  void take_label();
  void copy_plain(const Instruction& instruction, std::string bytes, Word next);
  void copy_branch(const Instruction& instruction, std::string_view bytes, Word next);
  void load_target(const Instruction& instruction, std::string_view bytes, Word next);
  void push_return(Word address);
  void pop_return(Word more_bytes);
  void look_up_target();
  void add_to_lookup(Word address, Word block);
  void exit_to(Word address, Trap::Kind kind = Trap::Kind::kExit);
  void trap(Trap::Kind kind, Word address);
  void save(int reg) { code_.own(Access::kStore, reg, reg * sizeof(Word)); }
  void restore(int reg) { code_.own(Access::kLoad, reg, reg * sizeof(Word)); }

  Image& image_;
  Word remote_;
  bool counts_allocations_;
  Assembler code_;
  std::unordered_map<Word, Word> blocks_;  ///< Copies, by their originals.
  std::unordered_map<Word, Trap> traps_;
  std::unordered_map<Word, Word> after_calls_;
  std::vector<Counter> counters_;
};

}  // namespace flopgate::trace
