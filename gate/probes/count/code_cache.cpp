#include "probes/count/code_cache.hpp"

#include <atomic>

#include "probes/memory/allocators.hpp"
#include "probes/profile/python_frames.hpp"

namespace flopgate::trace {
namespace {

// The memory starts with a table, by the low bits of an address, of code that finds its copy.
constexpr Word kBuckets = 1 << 16;
constexpr std::size_t kLongestBlock = 2048;
constexpr Word kSiteHash = 0x61c88647;

bool is_branch(const Instruction& instruction) {
  return instruction.meta.category == ZYDIS_CATEGORY_CALL ||
         instruction.meta.category == ZYDIS_CATEGORY_RET ||
         instruction.mnemonic == ZYDIS_MNEMONIC_JMP || instruction.raw.imm[0].is_relative != 0;
}

bool can_copy(const Instruction& instruction) {
  return weight_of(instruction) && instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
         instruction.mnemonic != ZYDIS_MNEMONIC_XBEGIN &&
         (instruction.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS) == 0;
}

const ZydisDecodedOperand* memory_of(const Instruction& instruction) {
  const auto* found = std::ranges::find(instruction.operands, ZYDIS_OPERAND_TYPE_MEMORY,
                                        &ZydisDecodedOperand::type);
  return found == instruction.operands.end() ? nullptr : found;
}

bool is_rip_relative(const Instruction& instruction) {
  return std::ranges::any_of(instruction.operands, [](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_RIP;
  });
}

bool uses_register(const Instruction& instruction, ZydisRegister whole) {
  return std::ranges::any_of(instruction.operands, [&](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
           ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value) == whole;
  });
}

// Up to the first branch or system call, or to what cannot be copied.
std::vector<Instruction> read_block(std::string_view code) {
  std::vector<Instruction> block;
  while (const std::optional<Instruction> next = Instruction::decode(code)) {
    if (!can_copy(*next)) break;
    block.push_back(*next);
    if (is_branch(*next) || next->mnemonic == ZYDIS_MNEMONIC_SYSCALL) break;
    code.remove_prefix(next->length);
  }
  return block;
}

}  // namespace

ThreadArea::Site& ThreadArea::site() {
  return sites.at(site_context() * kSiteHash >> 48);
}

CodeCache::CodeCache(Image& image, char* local, Word remote, bool counts_allocations)
    : image_(image),
      remote_(remote),
      counts_allocations_(counts_allocations),
      code_(local, remote) {
  for (Word i = 0; i < kBuckets; ++i) code_.word(remote + kBuckets * sizeof(Word));
  restore(kRax);
  restore(kRcx);
  trap(Trap::Kind::kLookup, 0);
}

Word CodeCache::address_of_area(std::size_t index) const {
  if (index >= kMostThreads) throw Error("it has over {} threads; use fewer", kMostThreads);
  return remote_ + kCodeBytes + index * sizeof(ThreadArea);
}

ThreadArea& CodeCache::area(std::size_t index) const {
  return *reinterpret_cast<ThreadArea*>(code_.local(address_of_area(index)));
}

Word CodeCache::entry(Word address) {
  const auto found = blocks_.find(address);
  return found != blocks_.end() ? found->second : translate(address);
}

const CodeCache::Trap* CodeCache::trap_at(Word address) const {
  const auto found = traps_.find(address);
  return found == traps_.end() ? nullptr : &found->second;
}

std::optional<Word> CodeCache::original_after_call(Word address) const {
  const auto found = after_calls_.find(address);
  return found == after_calls_.end() ? std::nullopt : std::optional(found->second);
}

Word CodeCache::link(Word trap_address, const ThreadArea& area) {
  Trap& trap = traps_.at(trap_address);
  const Word address = trap.kind == Trap::Kind::kLookup ? area.target : trap.address;
  const Word block = trap.kind == Trap::Kind::kStaleBlock ? translate(address) : entry(address);
  if (trap.kind != Trap::Kind::kExit) add_to_lookup(address, block);
  if (trap.kind == Trap::Kind::kLookup) return block;
  trap.kind = Trap::Kind::kExit;
  // Other threads may be here, so the int3 goes last.
  Assembler(code_.local(trap_address + 1), trap_address + 1).distance_to(block);
  std::atomic_ref(*code_.local(trap_address)).store('\xe9');
  return block;
}

Word CodeCache::add_counter(const Counter& counter) {
  if (counters_.size() == std::tuple_size_v<decltype(ThreadArea::counters)>) {
    throw Error("it runs too much code, or keeps generating it; count a smaller case");
  }
  counters_.push_back(counter);
  return offsetof(ThreadArea, counters) + (counters_.size() - 1) * sizeof(Word);
}

Word CodeCache::translate(Word address) {
  const std::optional<CodeOrigin> origin = image_.memory.origin_of(address);
  if (!origin) return address;  // and there it crashes, as it would have
  if (code_.here() - remote_ > kCodeBytes - 100 * kLongestBlock) {
    throw Error("it runs too much code, or keeps generating it; count a smaller case");
  }
  const Word copy = blocks_[address] = code_.here();
  for (const auto& [mark, place] : image_.marks) {
    if (place == address && mark == Mark::kLabel) take_label();
    if (place != address || mark == Mark::kLoader || mark == Mark::kLabel) continue;
    trap(Trap::Kind::kMark, address);
    return copy;
  }
  const std::string code = image_.memory.bytes_at(address, kLongestBlock);
  if (code.empty()) throw ThreadIsGone();
  const Block block = read_block(code);
  if (block.empty()) refuse_to_weigh(code, origin->name());
  std::size_t size = 0;
  for (const Instruction& instruction : block) size += instruction.length;
  if (origin->is_generated) check_unchanged(address, size);
  counts_allocations_ ? count_allocation(address, *origin) : count_block(block, *origin);

  Word next = address;
  for (const Instruction& instruction : block) {
    const std::string bytes = code.substr(next - address, instruction.length);
    next += instruction.length;
    if (is_branch(instruction)) {
      copy_branch(instruction, bytes, next);
      return copy;
    }
    const Weight weight = counts_allocations_ ? Weight() : *weight_of(instruction);
    if (weight.mask != 0) count_masked(weight, *origin);
    if (weight.per_tile_bytes > 0) count_tiles(instruction, weight, *origin);
    copy_plain(instruction, bytes, next);
  }
  after_calls_[code_.here()] = next;
  exit_to(next);
  return copy;
}

// A generator may write other code to the same place.
void CodeCache::check_unchanged(Word address, std::size_t size) {
  save(kRax);
  save(kRcx);
  code_.bytes({0xe9, 0, 0, 0, 0});
  const Word stale = code_.here();
  restore(kRax);
  restore(kRcx);
  exit_to(address, Trap::Kind::kStaleBlock);
  Assembler(code_.local(stale - 4), stale - 4).distance_to(code_.here());
  for (Word at = address & ~Word{7}; at < address + size; at += sizeof(Word)) {
    code_.bytes({0x48, 0xa1});  // movabs rax, [at]
    code_.word(at);
    code_.constant(kRcx, -image_.memory.word_at(at));
    code_.bytes({0x48, 0x8d, 0x0c, 0x01});  // lea rcx, [rcx + rax]
    code_.unless(Jump::kRcxIsZero, [&] { code_.jump(stale); });
  }
  restore(kRax);
  restore(kRcx);
}

void CodeCache::count_block(const Block& block, const CodeOrigin& origin) {
  Counter counter{origin, static_cast<double>(block.size())};
  for (const Instruction& instruction : block) {
    const Weight weight = *weight_of(instruction);
    if (weight.mask == 0) counter.flops += weight.flops();
  }
  const Word offset = add_counter(counter);
  save(kRax);
  code_.own(Access::kLoad, kRax, offset);
  code_.bytes({0x48, 0x8d, 0x40, 0x01});  // lea rax, [rax + 1]
  code_.own(Access::kStore, kRax, offset);
  restore(kRax);
}

namespace {

// The flags go to ax and back, as the stack below its pointer may be in use.
template <typename Write>
void keeping_flags(Assembler& code, Write write) {
  code.bytes({0x9f, 0x0f, 0x90, 0xc0});  // lahf; seto al
  write();
  code.bytes({0x04, 0x7f, 0x9e});  // add al, 0x7f; sahf
}

}  // namespace

void CodeCache::count_masked(const Weight& weight, const CodeOrigin& origin) {
  const Word offset = add_counter({origin, 0, static_cast<double>(weight.per_lane)});
  save(kRax);
  save(kRcx);
  keeping_flags(code_, [&] {
    // kmovd or kmovw ecx, mask; and ecx, lanes; popcnt ecx, ecx
    code_.bytes({0xc5, weight.lanes > 16 ? 0xfb : 0xf8, 0x93, 0xc8 | weight.mask, 0x81, 0xe1});
    code_.half_word((Word{1} << weight.lanes) - 1);
    code_.bytes({0xf3, 0x0f, 0xb8, 0xc9});
    code_.own(Access::kAdd, kRcx, offset);
  });
  restore(kRax);
  restore(kRcx);
}

void CodeCache::count_tiles(const Instruction& instruction, const Weight& weight,
                            const CodeOrigin& origin) {
  constexpr Word kShapes = offsetof(ThreadArea, tile_shapes);
  const Word offset = add_counter({origin, 0, weight.per_tile_bytes});
  const Word result = instruction.operands[0].reg.value - ZYDIS_REGISTER_TMM0;
  const Word left = instruction.operands[1].reg.value - ZYDIS_REGISTER_TMM0;
  for (const int reg : {kRax, kRcx, kRdx}) save(reg);
  keeping_flags(code_, [&] {
    code_.bytes({0x65, 0xc4, 0xe2, 0x79, 0x49, 0x04, 0x25});  // sttilecfg
    code_.half_word(kShapes);
    code_.bytes({0x65, 0x0f, 0xb6, 0x0c, 0x25});  // movzx ecx, the result's rows
    code_.half_word(kShapes + 48 + result);
    for (const Word tile : {result, left}) {
      code_.bytes({0x65, 0x0f, 0xb7, 0x14, 0x25});  // movzx edx, the bytes in its row
      code_.half_word(kShapes + 16 + 2 * tile);
      code_.bytes({0x0f, 0xaf, 0xca});  // imul ecx, edx
    }
    code_.own(Access::kAdd, kRcx, offset);
  });
  for (const int reg : {kRax, kRcx, kRdx}) restore(reg);
}

// Only the first allocation from each call stack traps. No flag is live across a call.
void CodeCache::count_allocation(Word address, const CodeOrigin& origin) {
  const FunctionSymbol* allocator = allocator_at(origin);
  if (allocator == nullptr) return;
  const SizeIn size = *size_argument_of(allocator->name);
  const auto count = [&] {
    code_.own(Access::kLoad, kRax, offsetof(ThreadArea, context));
    code_.own(Access::kAddFrom, kRax, offsetof(ThreadArea, label));
    code_.bytes({0x48, 0x69, 0xc8});  // imul rcx, rax, kSiteHash; shr rcx, 48; shl ecx, 4
    code_.half_word(kSiteHash);
    code_.bytes({0x48, 0xc1, 0xe9, 48, 0xc1, 0xe1, 4});
    code_.bytes({0x65, 0x48, 0x3b, 0x81});  // cmp rax, the site's context
    code_.half_word(offsetof(ThreadArea, sites));
    code_.unless(Jump::kEqual, [&] {
      restore(kRax);
      restore(kRcx);
      trap(Trap::Kind::kNewSite, address);
    });
    code_.bytes({0x65, 0x48, 0x8b, 0x89});  // mov rcx, the site's counter
    code_.half_word(offsetof(ThreadArea, sites) + sizeof(Word));
    const int reg = size == SizeIn::kThird ? kRdx : (size <= SizeIn::kProduct ? kRdi : kRsi);
    code_.bytes({0x48, 0x89, 0xc0 | reg << 3});                           // mov rax, reg
    if (size == SizeIn::kProduct) code_.bytes({0x48, 0x0f, 0xaf, 0xc6});  // imul rax, rsi
    // inc gs:[rcx]; add gs:[rcx + 8], rax
    code_.bytes({0x65, 0x48, 0xff, 0x01, 0x65, 0x48, 0x01, 0x41, 0x08});
    code_.own(Access::kStore, kRsp, offsetof(ThreadArea, in_allocator));
  };
  save(kRax);
  save(kRcx);
  // One allocator calls another: new calls malloc, and malloc mmap.
  code_.own(Access::kCompare, kRsp, offsetof(ThreadArea, in_allocator));
  code_.unless(Jump::kNotAbove, [&] {
    if (size == SizeIn::kNone)
      return code_.own(Access::kStore, kRsp, offsetof(ThreadArea, in_allocator));
    if (size != SizeIn::kMapping) return count();
    code_.bytes({0xf6, 0xc1, 0x20});  // test cl, MAP_ANONYMOUS
    code_.unless(Jump::kEqual, count);
  });
  restore(kRax);
  restore(kRcx);
}

// From the first argument.
void CodeCache::take_label() {
  code_.bytes({0x81, 0xff});  // cmp edi, kNoLine
  code_.half_word(kNoLine);
  code_.unless(Jump::kLess, [&] {
    code_.bytes({0x65, 0x89, 0x3c, 0x25});  // mov the label, edi
    code_.half_word(offsetof(ThreadArea, label) + 4);
  });
}

// The copy is too far away for an address relative to itself, so a register stands in for rip.
void CodeCache::copy_plain(const Instruction& instruction, std::string bytes, Word next) {
  if (!is_rip_relative(instruction)) return code_.copy(bytes);
  char& modrm = bytes[instruction.raw.modrm.offset];
  for (const int low_bits : {kRsi, kRdi, kRbx, kRdx, kRcx, kRax}) {
    modrm = static_cast<char>(0x80 | (modrm & 0x38) | low_bits);
    // A prefix may hold the register's highest bit.
    const Instruction changed = Instruction::decode(bytes).value();
    const ZydisRegister base = memory_of(changed)->mem.base;
    if (uses_register(instruction, base)) continue;
    const int reg = base - ZYDIS_REGISTER_RAX;
    save(reg);
    code_.constant(reg, next);
    code_.copy(bytes);
    return restore(reg);
  }
  refuse_to_weigh(bytes, "the loop");
}

void CodeCache::copy_branch(const Instruction& instruction, std::string_view bytes, Word next) {
  const bool is_call = instruction.meta.category == ZYDIS_CATEGORY_CALL;
  const auto& immediate = instruction.raw.imm[0];
  if (instruction.meta.category == ZYDIS_CATEGORY_COND_BR) {
    if (instruction.address_width == 32) code_.bytes({0x67});
    const int opcode = instruction.opcode;
    const int in_short = opcode >> 4 == 8 ? opcode - 0x10 : opcode;
    code_.unless(static_cast<Jump>(in_short), [&] { exit_to(next); });
    return exit_to(next + immediate.value.s);
  }
  save(kRax);
  if (immediate.is_relative != 0) {
    if (is_call) push_return(next);
    restore(kRax);
    return exit_to(next + immediate.value.s);
  }
  save(kRcx);
  if (instruction.meta.category == ZYDIS_CATEGORY_RET) {
    pop_return(immediate.value.u);
  } else {
    load_target(instruction, bytes, next);
    if (is_call) push_return(next);
  }
  look_up_target();
}

// Into rcx.
void CodeCache::load_target(const Instruction& instruction, std::string_view bytes, Word next) {
  if (is_rip_relative(instruction)) {
    code_.constant(kRcx, next + instruction.raw.disp.value);
    return code_.bytes({0x48, 0x8b, 0x09});  // mov rcx, [rcx]
  }
  if ((instruction.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS) != 0) code_.bytes({0x64});
  if (instruction.address_width == 32) code_.bytes({0x67});
  const auto& raw = instruction.raw;
  code_.bytes(
      {0x48 | raw.rex.X << 1 | raw.rex.B, 0x8b, raw.modrm.mod << 6 | kRcx << 3 | raw.modrm.rm});
  code_.copy(bytes.substr(raw.modrm.offset + 1));
}

void CodeCache::push_return(Word address) {
  code_.constant(kRax, address);
  code_.bytes({0x50});  // push rax
  if (!counts_allocations_) return;
  code_.constant(kRax, address * address);
  code_.own(Access::kAdd, kRax, offsetof(ThreadArea, context));
}

// Into rcx.
void CodeCache::pop_return(Word more_bytes) {
  if (counts_allocations_) {
    code_.own(Access::kCompare, kRsp, offsetof(ThreadArea, in_allocator));
    code_.unless(Jump::kBelow, [&] {
      code_.constant(kRax, 0);
      code_.own(Access::kStore, kRax, offsetof(ThreadArea, in_allocator));
    });
    code_.bytes({0x48, 0x8b, 0x04, 0x24, 0x48, 0x0f, 0xaf, 0xc0});  // mov rax, [rsp]; imul rax, rax
    code_.own(Access::kSubtract, kRax, offsetof(ThreadArea, context));
  }
  code_.bytes({0x59});  // pop rcx
  if (more_bytes == 0) return;
  code_.bytes({0x48, 0x8d, 0xa4, 0x24});  // lea rsp, [rsp + more_bytes]
  code_.half_word(more_bytes);
}

void CodeCache::look_up_target() {
  code_.own(Access::kStore, kRcx, offsetof(ThreadArea, target));
  code_.bytes({0x0f, 0xb7, 0xc1, 0x48, 0x8d, 0x0d});  // movzx eax, cx; lea rcx, the table
  code_.distance_to(remote_);
  code_.bytes({0xff, 0x24, 0xc1});  // jmp [rcx + 8 * rax]
}

// A bucket is a chain of comparisons, which ends in a trap.
void CodeCache::add_to_lookup(Word address, Word block) {
  std::atomic_ref bucket(
      *reinterpret_cast<Word*>(code_.local(remote_ + address % kBuckets * sizeof(Word))));
  const Word start = code_.here();
  code_.own(Access::kLoad, kRcx, offsetof(ThreadArea, target));
  code_.constant(kRax, -address);
  code_.bytes({0x48, 0x8d, 0x0c, 0x01});  // lea rcx, [rcx + rax]
  code_.unless(Jump::kRcxIsZero, [&] { code_.jump(bucket); });
  restore(kRax);
  restore(kRcx);
  if (block - remote_ < kCodeBytes) {
    code_.jump(block);
  } else {
    code_.bytes({0x0f, 0x0b});  // ud2: there is no code at that address
  }
  bucket = start;
}

void CodeCache::exit_to(Word address, Trap::Kind kind) {
  const auto known = blocks_.find(address);
  if (known != blocks_.end() && kind == Trap::Kind::kExit) return code_.jump(known->second);
  trap(kind, address);
  code_.half_word(0);  // room for the jump
}

void CodeCache::trap(Trap::Kind kind, Word address) {
  traps_[code_.here()] = {kind, address};
  code_.bytes({0xcc});
}

}  // namespace flopgate::trace
