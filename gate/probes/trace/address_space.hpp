// The memory of a traced process: what is mapped where, its bytes, and its call stacks.
#pragma once

#include "probes/trace/object_file.hpp"

struct Dwfl;

namespace flopgate::trace {

/// Of x86-64, as ptrace gives them.
struct Registers {
  Word r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi, system_call;
  Word rip, cs, flags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;

  /// Whether it was stopped while it waited in the kernel, which will take up that call again.
  bool restarts() const {
    constexpr Word kFirstRestartError = 512;
    return system_call != ~Word{0} && -rax - kFirstRestartError <= 4;
  }
};

/// Where code came from, which outlives the process.
struct CodeOrigin {
  ObjectFile* file = nullptr;  ///< Null for the kernel's code and generated code.
  Word address = 0;            ///< As the file was linked.
  bool is_generated = false;

  std::string name() const;

  auto operator<=>(const CodeOrigin&) const = default;
};

class AddressSpace {
 public:
  struct CodeMapping {
    Word start;
    Word end;
    Word offset;
    ObjectFile* file;
    bool is_generated;
  };

  explicit AddressSpace(pid_t process);
  ~AddressSpace();
  AddressSpace(const AddressSpace&) = delete;
  AddressSpace& operator=(const AddressSpace&) = delete;

  pid_t process() const { return process_; }

  /// As many of them as are mapped.
  std::string bytes_at(Word address, std::size_t size) const;
  Word word_at(Word address) const;

  /// As it is mapped now.
  const std::vector<CodeMapping>& read_mappings();

  /// Nothing if no code is mapped there.
  std::optional<CodeOrigin> origin_of(Word address);

  /// The calls that led a stopped thread to where it is, innermost first.
  std::vector<CodeOrigin> unwind(const Registers& registers);

  /// The same as addresses. Each but the first is that of its call's last byte.
  std::vector<Word> return_addresses(const Registers& registers);

 private:
  std::optional<CodeOrigin> known_origin_of(Word address) const;
  void prepare_unwinder();

  pid_t process_;
  int memory_;
  std::vector<CodeMapping> mappings_;
  Dwfl* unwinder_ = nullptr;
  bool unwinder_is_stale_ = true;
  bool unwinder_is_attached_ = false;
  // What the unwinder reads through its callbacks.
  Registers start_{};
  std::map<Word, std::string> pages_;
};

/// Numbers the frames of many stacks, so that each is looked up once.
class FrameTable {
 public:
  /// Outermost first.
  std::vector<int> add(const std::vector<CodeOrigin>& innermost_first);

  std::vector<CallFrame> frames(const std::string& own_folder) const;

 private:
  std::map<CodeOrigin, int> numbers_;
};

}  // namespace flopgate::trace
