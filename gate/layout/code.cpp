#include "layout/code.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <set>

namespace flopgate {
namespace {

using Kind = Reference::Kind;

std::size_t hash_of(std::string_view bytes) {
  return std::hash<std::string_view>()(bytes);
}

bool is_code(const ElfSection* section) {
  return section != nullptr && (section->sh_flags & SHF_EXECINSTR) != 0;
}

// The linker's stubs stay where they are.
bool is_stubs(const ElfSection& section) {
  return section.name.find("plt") != std::string_view::npos;
}

// Symbols give names. Unwind entries give what a stripped program has, and hand-written code lacks.
std::vector<Function> find_functions(const ElfFile& file, const std::vector<Symbol>& symbols) {
  std::map<Address, Function> found;
  for (const Symbol& symbol : symbols) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0) continue;
    Function& function = found[symbol.st_value];
    function.name = std::max(function.name, fmt::format("{} {}", symbol.name, symbol.file));
    function.size = static_cast<std::uint32_t>(symbol.st_size);
  }
  for (const auto& [address, frame] : file.frames) {
    if (frame.covers > 0) found[address].size = frame.covers;
  }

  std::vector<Function> functions;
  for (auto& [address, function] : found) {
    const ElfSection* section = file.section_at(address);
    if (!is_code(section) || is_stubs(*section) || file.loaded(address, function.size).empty() ||
        (!functions.empty() && functions.back().holds(address))) {
      continue;
    }
    const auto next_frame = file.frames.upper_bound(address);
    function.address = address;
    // A copy would lack an unwind entry whose form is unknown.
    function.can_move = (next_frame == file.frames.end() || !function.holds(next_frame->first)) &&
                        (!file.frames.contains(address) || file.frames.at(address).covers > 0);
    function.alignment =
        static_cast<std::uint32_t>(std::min(section->sh_addralign, address & -address));
    functions.push_back(std::move(function));
  }
  return functions;
}

// What an address outside the functions stands for, in terms that two builds share.
class Meanings {
 public:
  Meanings(const ElfFile& file, const std::vector<Symbol>& symbols) : file_(file) {
    std::set<Address> pointers;
    const std::vector<Symbol> imports = file.symbols(SHT_DYNSYM);
    for (const Relocation& relocation : file.relocations()) {
      pointers.insert(relocation.r_offset);
      const std::size_t symbol = ELF64_R_SYM(relocation.r_info);
      if (symbol > 0 && symbol < imports.size())
        objects_[relocation.r_offset] = {8, hash_of(imports[symbol].name)};
    }
    for (const Symbol& symbol : symbols) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT) continue;
      const auto pointer = pointers.lower_bound(symbol.st_value);
      const bool is_plain =
          pointer == pointers.end() || *pointer - symbol.st_value >= symbol.st_size;
      objects_[symbol.st_value] = {
          symbol.st_size,
          symbol.st_size + (is_plain ? hash_of(file.loaded(symbol.st_value, symbol.st_size)) : 0)};
    }
  }

  bool starts_object(Address address) const { return objects_.contains(address); }

  std::size_t of(Address address, std::size_t bytes_read) const {
    const ElfSection* section = file_.section_at(address);
    if (is_code(section)) return is_stubs(*section) ? of_stub(address) : 0;
    if (auto object = objects_.upper_bound(address); object != objects_.begin()) {
      --object;
      if (address - object->first < object->second.first)
        return object->second.second + address - object->first;
    }
    const bool is_constant = section != nullptr && (section->sh_flags & SHF_WRITE) == 0;
    return is_constant ? hash_of(file_.loaded(address, bytes_read)) : 0;
  }

 private:
  // A stub jumps through the slot in which the loader puts a library's function.
  std::size_t of_stub(Address stub) const {
    const std::size_t jump = file_.loaded(stub, 8).find("\xff\x25");
    if (jump == std::string_view::npos) return 0;
    const auto slot =
        objects_.find(stub + jump + 6 + file_.read<std::int32_t>(file_.offset_of(stub) + jump + 2));
    return slot == objects_.end() ? 0 : slot->second.second;
  }

  const ElfFile& file_;
  std::map<Address, std::pair<std::size_t, std::size_t>> objects_;  // their sizes and hashes
};

// Data that a function may use as a table of jumps.
struct Table {
  Address address;
  bool is_relative;
};

// Decodes one function, and fills in the rest of it.
class FunctionReader {
 public:
  FunctionReader(Function& function, const ElfFile& file, const Meanings& meanings)
      : function_(function),
        file_(file),
        meanings_(meanings),
        bytes_(file.loaded(function.address, function.size)),
        masked_(bytes_) {
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    bool runs_on = true;
    while (at_ < function.size &&
           ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder_, nullptr, &bytes_[at_],
                                                      function.size - at_, &now_))) {
      if (now_.mnemonic != ZYDIS_MNEMONIC_NOP) {
        operations_.emplace_back(at_, now_.mnemonic);
        runs_on = !ends_flow();
      }
      starts_.push_back(at_);
      read_instruction();
      at_ += now_.length;
    }
    boost::hash_combine(function.shape, hash_of(masked_));
    // A branch into the middle of an instruction shows that data was taken for code.
    function.can_move &= at_ == function.size && !runs_on && place_islands() &&
                         std::ranges::all_of(branches_, [&](const auto& branch) {
                           return starts_instruction(function.address + branch.first);
                         });
    find_loops();
  }

  bool starts_instruction(Address address) const {
    return function_.holds(address) &&
           std::ranges::binary_search(starts_, address - function_.address);
  }

  std::vector<Table> tables() const { return jumps_indirectly_ ? tables_ : std::vector<Table>(); }

 private:
  // A call at a function's end is to one that never returns.
  bool ends_flow() const {
    constexpr std::array kEnds = {ZYDIS_MNEMONIC_RET, ZYDIS_MNEMONIC_JMP, ZYDIS_MNEMONIC_CALL,
                                  ZYDIS_MNEMONIC_UD2, ZYDIS_MNEMONIC_UD1, ZYDIS_MNEMONIC_HLT,
                                  ZYDIS_MNEMONIC_INT3};
    return std::ranges::count(kEnds, now_.mnemonic) > 0;
  }

  void read_instruction() {
    const auto& raw = now_.raw;
    const Address next = function_.address + at_ + now_.length;
    if (raw.imm[0].is_relative != 0) return read_branch(next + raw.imm[0].value.s);
    jumps_indirectly_ |= now_.mnemonic == ZYDIS_MNEMONIC_JMP;
    if (raw.disp.size == 32 && raw.modrm.mod == 0 && raw.modrm.rm == 5) {
      const bool takes_address = now_.mnemonic == ZYDIS_MNEMONIC_LEA;
      if (takes_address) tables_.push_back({next + raw.disp.value, true});
      refer(takes_address ? Kind::kAddress : Kind::kAccess, raw.disp.offset, next + raw.disp.value,
            takes_address ? 0 : bytes_accessed());
    } else if (raw.disp.size == 32 && is_fixed_address(raw.disp.value)) {
      tables_.push_back({static_cast<Address>(raw.disp.value), false});
      mask(raw.disp.offset, 4);
    }
    if (raw.imm[0].size >= 32 && is_fixed_address(raw.imm[0].value.s)) mask(raw.imm[0].offset, 4);
  }

  bool is_fixed_address(std::int64_t number) const {
    return file_.header.e_type == ET_EXEC && number - file_.start < file_.end - file_.start;
  }

  std::size_t bytes_accessed() const {
    ZydisDecodedInstruction again;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
    ZydisDecoderDecodeFull(&decoder_, &bytes_[at_], now_.length, &again, operands.data());
    const auto* memory =
        std::ranges::find(operands, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type);
    return memory == operands.end() ? 0 : memory->size / 8;
  }

  void read_branch(Address target) {
    const auto& distance = now_.raw.imm[0];
    const bool is_call = now_.mnemonic == ZYDIS_MNEMONIC_CALL;
    if (function_.holds(target)) {
      const auto to = static_cast<std::uint32_t>(target - function_.address);
      // Code that calls into its own middle may be asking where it is.
      if (is_call) function_.can_move &= to == 0;
      if (!is_call) branches_.emplace_back(to, at_);
    } else {
      function_.can_move &= distance.size != 16;
      refer(distance.size == 32 ? Kind::kBranch : Kind::kShortBranch, distance.offset, target, 0);
    }
  }

  void refer(Kind kind, std::uint32_t field, Address target, std::size_t bytes_read) {
    function_.references.push_back({kind, at_ + field, at_ + now_.length, target});
    mask(field, kind == Kind::kShortBranch ? 1 : 4);
    boost::hash_combine(function_.shape, meanings_.of(target, bytes_read));
  }

  void mask(std::uint32_t field, std::size_t size) {
    masked_.replace(at_ + field, size, size, '\0');
  }

  // A last jump is simply made longer. False if another one cannot reach its island.
  bool place_islands() {
    function_.after = kJumpSize;
    for (Reference& jump : function_.references) {
      if (jump.kind != Kind::kShortBranch) continue;
      if (jump.next == function_.size) {
        jump.island = static_cast<std::int32_t>(starts_.back());
      } else if (jump.target < function_.address) {
        jump.island = -static_cast<std::int32_t>(function_.before += kJumpSize);
      } else {
        jump.island = static_cast<std::int32_t>(function_.size + function_.after);
        function_.after += kJumpSize;
      }
      if (!std::in_range<std::int8_t>(jump.island - std::int64_t{jump.next})) return false;
    }
    return true;
  }

  // A branch back over a return usually comes from a rare block at the function's end.
  void find_loops() {
    constexpr std::ptrdiff_t kOperationsCompared = 64;
    std::map<std::uint32_t, std::size_t> plain;
    std::map<std::uint32_t, std::size_t> over_returns;
    std::vector<std::uint32_t> returns;
    for (const auto& [at, operation] : operations_) {
      if (operation == ZYDIS_MNEMONIC_RET) returns.push_back(at);
    }
    for (const auto& [to, from] : branches_) {
      if (to > from) continue;
      const auto first = std::ranges::lower_bound(operations_, to, {}, &Operation::first);
      const auto last = std::ranges::lower_bound(operations_, from, {}, &Operation::first);
      std::size_t shape = 0;
      std::for_each(first, first + std::min(last - first, kOperationsCompared),
                    [&](const Operation& one) { boost::hash_combine(shape, one.second); });
      const bool has_return =
          std::ranges::lower_bound(returns, to) != std::ranges::lower_bound(returns, from);
      (has_return ? over_returns : plain).emplace(to, shape);
    }
    for (const auto& [start, shape] : plain.empty() ? over_returns : plain)
      function_.loops.push_back({start, shape});
    function_.can_forward =
        function_.size >= kJumpSize && std::ranges::none_of(branches_, [](const auto& branch) {
          return branch.first > 0 && branch.first < kJumpSize;
        });
  }

  using Operation = std::pair<std::uint32_t, int>;  // its place and its mnemonic

  Function& function_;
  const ElfFile& file_;
  const Meanings& meanings_;
  std::string_view bytes_;
  std::string masked_;
  ZydisDecoder decoder_{};
  ZydisDecodedInstruction now_{};
  std::uint32_t at_ = 0;
  std::vector<std::uint32_t> starts_;
  std::vector<Operation> operations_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> branches_;  // to where, and from where
  std::vector<Table> tables_;
  bool jumps_indirectly_ = false;
};

// Nothing gives a table's length. An entry that is missed leads to the old copy of the function,
// which still works, so only those that surely are entries are taken.
std::vector<TableEntry> entries_of(const Table& table, const Function& function,
                                   const FunctionReader& reader, const ElfFile& file,
                                   const Meanings& meanings) {
  std::vector<TableEntry> entries;
  const ElfSection* section = file.section_at(table.address);
  if (section == nullptr || is_code(section) || (section->sh_flags & SHF_WRITE) != 0)
    return entries;
  const std::size_t size = table.is_relative ? 4 : 8;
  for (Address at = table.address; !file.loaded(at, size).empty() && !meanings.starts_object(at);
       at += size) {
    const std::size_t offset = file.offset_of(at);
    const Address target = table.is_relative ? table.address + file.read<std::int32_t>(offset)
                                             : file.read<Address>(offset);
    if (!is_code(file.section_at(target))) break;
    if (reader.starts_instruction(target) && target != function.address)
      entries.push_back({at, target, table.is_relative});
  }
  return entries;
}

}  // namespace

Code::Code(std::string_view bytes) : file(bytes) {
  std::vector<Symbol> symbols = file.symbols(SHT_SYMTAB);
  if (symbols.empty()) symbols = file.symbols(SHT_DYNSYM);
  functions = find_functions(file, symbols);
  const Meanings meanings(file, symbols);
  std::map<Address, std::vector<TableEntry>> tables;
  for (Function& function : functions) {
    const FunctionReader reader(function, file, meanings);
    for (const Table& table : reader.tables()) {
      auto entries = entries_of(table, function, reader, file, meanings);
      if (!entries.empty()) tables[table.address] = std::move(entries);
    }
  }
  std::set<Address> referred;
  for (const Function& function : functions) {
    for (const Reference& reference : function.references) {
      const std::optional<std::size_t> other = find(reference.target);
      if (!other) referred.insert(reference.target);
      if (other && reference.target - functions[*other].address - 1 < kJumpSize - 1)
        functions[*other].can_forward = false;
    }
  }
  // A table ends where something else begins.
  for (const auto& table : tables) referred.insert(table.first);
  for (const auto& [start, entries] : tables) {
    const auto next = referred.upper_bound(start);
    std::ranges::copy_if(entries, std::back_inserter(table_entries), [&](const TableEntry& entry) {
      return next == referred.end() || entry.address < *next;
    });
  }
}

std::optional<std::size_t> Code::find(Address address) const {
  const auto after = std::ranges::upper_bound(functions, address, {}, &Function::address);
  if (after == functions.begin() || !std::prev(after)->holds(address)) return std::nullopt;
  return after - functions.begin() - 1;
}

}  // namespace flopgate
