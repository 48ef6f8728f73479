#include "layout/rewrite.hpp"

#include <algorithm>
#include <set>

namespace flopgate {
namespace {

constexpr std::size_t kPage = 4096;
constexpr char kBreakpoint = '\xcc';
constexpr char kNothing = '\x90';
constexpr char kCall = '\xe8';
constexpr char kJump = '\xe9';
constexpr std::uint32_t kPackedRelocations = 19;  // SHT_RELR, which older headers lack

// exit_group(113), which unlike a signal leaves no core dump.
constexpr std::string_view kTrap("\xb8\xe7\0\0\0\xbf\x71\0\0\0\x0f\x05", kTrapSize);

// Calls mkdir the first time, and keeps every register and flag. A word of zeros follows it, which
// says whether it has run, and then the path.
constexpr std::string_view kSignMaker(
    "\x51\x8b\x0d\x2a\0\0\0"                 // push rcx; mov ecx, the word
    "\xe3\x02\x59\xc3"                       // unless it is zero: pop rcx; ret
    "\xc6\x05\x1f\0\0\0\x01"                 // mov the word, 1
    "\x50\x57\x56\x41\x53"                   // push rax, rdi, rsi and r11
    "\xb8\x53\0\0\0\xbe\xc0\x01\0\0"         // mkdir, with the mode 0700
    "\x48\x8d\x3d\x0d\0\0\0\x0f\x05"         // lea rdi, the path; syscall
    "\x41\x5b\x5e\x5f\x58\x59\xc3\0\0\0\0",  // pop them all; ret
    53);

class Rewriter {
 public:
  Rewriter(const Code& code, const Layout& layout)
      : code_(code),
        file_(code.file),
        layout_(layout),
        out_(file_.bytes_at(0, file_.loaded_bytes)),
        segment_((out_.size() + kPage - 1) / kPage * kPage),
        knows_pointers_(
            file_.header.e_type == ET_DYN &&
            std::ranges::count(file_.sections, kPackedRelocations, &ElfSection::sh_type) == 0) {
    if (layout.end - layout.start > INT32_MAX) throw Error("spans more than 2 GiB");
    out_.resize(segment_ + layout.end - layout.start, kBreakpoint);
  }

  std::string run(const Traps& traps) {
    if (!traps.marks.empty()) add_entrances(traps);
    for (std::size_t i = 0; i < code_.functions.size(); ++i) {
      const Function& function = code_.functions[i];
      // However the old code is reached, it soon leads to the copies.
      if (function.can_move) patch_in_place(function);
      if (layout_.places[i] == 0) continue;
      copy(function, layout_.places[i]);
      if (!traps.marks.empty() && traps.marks[i] && !entrances_.contains(function.address))
        set_trap(function, layout_.places[i]);
      if (function.can_forward) jump(function.address, entered(function.address));
    }
    patch_tables();
    if (knows_pointers_) patch_pointers();
    write_headers(write_frames());
    return std::move(out_);
  }

 private:
  Address moved(Address old) const {
    const std::optional<std::size_t> i = code_.find(old);
    return i && layout_.places[*i] != 0 ? layout_.places[*i] + old - code_.functions[*i].address
                                        : old;
  }

  // Where a branch to an old address goes.
  Address entered(Address old) const {
    return entrances_.contains(old) ? entrances_.at(old) : moved(old);
  }

  // The program goes on past these, as one that is ended may leave a lock or a file in the way of
  // its next launch.
  void add_entrances(const Traps& traps) {
    std::set<std::optional<std::size_t>> entered_midway;
    for (const Function& function : code_.functions) {
      for (const Reference& reference : function.references) {
        const std::optional<std::size_t> i = code_.find(reference.target);
        if (i && &code_.functions[*i] != &function &&
            code_.functions[*i].address != reference.target)
          entered_midway.insert(i);
      }
    }
    const std::string maker = std::string(kSignMaker) + traps.sign + '\0';
    const Address sign_maker = append(maker.size());
    out_.replace(offset_of(sign_maker), maker.size(), maker);
    for (std::size_t i = 0; i < traps.marks.size(); ++i) {
      const Function& function = code_.functions[i];
      const bool is_a_part = function.name.empty()
                                 ? entered_midway.contains(i)
                                 : function.name.find(".cold") != std::string::npos;
      if (!traps.marks[i] || layout_.places[i] == 0 || is_a_part) continue;
      const Address at = entrances_[function.address] = append(std::size_t{2} * kJumpSize);
      jump(at, sign_maker);
      put(offset_of(at), kCall);
      jump(at + kJumpSize, layout_.places[i]);
    }
  }

  // Pointers to one function must stay equal. So either all of them lead to the copy, or all to
  // the old start. What lies in a function's middle may be data.
  Address pointer_to(Address old) const {
    const std::optional<std::size_t> i = code_.find(old);
    return knows_pointers_ && i && code_.functions[*i].address == old ? entered(old) : old;
  }

  std::size_t offset_of(Address address) const {
    return address >= layout_.start ? segment_ + address - layout_.start : file_.offset_of(address);
  }

  Address end() const { return layout_.start + out_.size() - segment_; }

  template <typename Value>
  void put(std::size_t offset, const Value& value) {
    if (out_.size() < sizeof value || offset > out_.size() - sizeof value)
      throw Error("is damaged");
    std::memcpy(&out_[offset], &value, sizeof value);
  }

  void put_distance(Address field, Address from, Address to) {
    const auto distance = static_cast<std::int64_t>(to - from);
    if (!std::in_range<std::int32_t>(distance)) throw Error("spans more than 2 GiB");
    put(offset_of(field), static_cast<std::int32_t>(distance));
  }

  void jump(Address from, Address to) {
    put(offset_of(from), kJump);
    put_distance(from + 1, from + kJumpSize, to);
  }

  void patch(const Reference& reference, Address place) {
    const Address target = reference.kind == Reference::Kind::kBranch ? entered(reference.target)
                           : reference.kind == Reference::Kind::kAddress
                               ? pointer_to(reference.target)
                               : reference.target;
    put_distance(place + reference.field, place + reference.next, target);
  }

  void copy(const Function& function, Address place) {
    out_.replace(offset_of(place), function.size, file_.loaded(function.address, function.size));
    for (const Reference& reference : function.references) {
      if (reference.kind != Reference::Kind::kShortBranch) {
        patch(reference, place);
        continue;
      }
      put(offset_of(place + reference.field),
          static_cast<std::int8_t>(reference.island - std::int64_t{reference.next}));
      jump(place + reference.island, entered(reference.target));
    }
  }

  void patch_in_place(const Function& function) {
    for (const Reference& reference : function.references) {
      if (reference.kind != Reference::Kind::kShortBranch) patch(reference, function.address);
    }
  }

  // Wherever it is entered, it slides down to the trap.
  void set_trap(const Function& function, Address place) {
    out_.replace(offset_of(place), function.size, function.size, kNothing);
    out_.replace(offset_of(place + function.size), kTrapSize, kTrap);
  }

  void patch_tables() {
    for (const auto& [address, target, is_relative] : code_.table_entries) {
      const std::size_t offset = offset_of(address);
      if (is_relative)
        put_distance(address, target - file_.read<std::int32_t>(offset), moved(target));
      if (!is_relative) put(offset, moved(target));
    }
  }

  void patch_pointers() {
    for (Relocation& relocation : file_.relocations()) {
      if (ELF64_R_TYPE(relocation.r_info) != R_X86_64_RELATIVE) continue;
      put(relocation.offset + offsetof(Elf64_Rela, r_addend), pointer_to(relocation.r_addend));
    }
    for (const Symbol& symbol : file_.symbols(SHT_DYNSYM)) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      put(symbol.offset + offsetof(Elf64_Sym, st_value), pointer_to(symbol.st_value));
    }
  }

  Address append(std::size_t size) {
    out_.resize((out_.size() + 7) / 8 * 8);
    const Address start = end();
    out_.resize(out_.size() + size);
    return start;
  }

  Address copy_frame(const Frame& frame, Address function) {
    const std::size_t old = file_.offset_of(frame.address);
    const std::string_view bytes = file_.bytes_at(old, frame.length);
    const Address at = append(bytes.size());
    out_.replace(offset_of(at), bytes.size(), bytes);
    put_distance(at + 4, frame.address + 4 - file_.read<std::uint32_t>(old + 4), at + 4);
    put_distance(at + 8, at + 8, function);
    if (const std::uint32_t field = frame.handlers_at; field != 0) {
      put_distance(at + field, at + field,
                   frame.address + field + file_.read<std::int32_t>(old + field));
    }
    return at;
  }

  // So that exceptions pass through the copies. Returns where the new index starts.
  Address write_frames() {
    std::vector<std::pair<Address, Address>> entries;
    for (const auto& [function, frame] : file_.frames) {
      entries.emplace_back(function, frame.address);
      if (const Address place = moved(function); place != function)
        entries.emplace_back(place, copy_frame(frame, place));
    }
    std::ranges::sort(entries);
    const Address index = append(12 + 8 * entries.size());
    put(offset_of(index), kUsualFrameIndex);
    put_distance(index + 4, index + 4, file_.frames_start);
    put(offset_of(index + 8), static_cast<std::uint32_t>(entries.size()));
    for (std::size_t i = 0; i < entries.size(); ++i) {
      put_distance(index + 12 + 8 * i, index, entries[i].first);
      put_distance(index + 16 + 8 * i, index, entries[i].second);
    }
    return index;
  }

  // The list of segments has no room to grow, so the new one replaces a note.
  void write_headers(Address frame_index) {
    std::vector<Elf64_Phdr> segments = file_.segments;
    const auto from = [&](Address start, Elf64_Word type, Elf64_Word flags, std::size_t alignment) {
      return Elf64_Phdr{type,  flags,         offset_of(start), start,
                        start, end() - start, end() - start,    alignment};
    };
    const auto note = std::ranges::find(segments, Elf64_Word{PT_NOTE}, &Elf64_Phdr::p_type);
    if (note == segments.end())
      throw Error("has no room for another segment; link it with -Wl,--build-id");
    segments.erase(note);
    *std::ranges::find(segments, Elf64_Word{PT_GNU_EH_FRAME}, &Elf64_Phdr::p_type) =
        from(frame_index, PT_GNU_EH_FRAME, PF_R, 4);
    segments.push_back(
        from(layout_.start, PT_LOAD, PF_R | PF_X | (entrances_.empty() ? 0 : PF_W), kPage));
    for (std::size_t i = 0; i < segments.size(); ++i)
      put(file_.header.e_phoff + i * sizeof(Elf64_Phdr), segments[i]);

    Elf64_Ehdr header = file_.header;
    // Or main, and all that it calls directly, would run where it was built.
    header.e_entry = entered(header.e_entry);
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    put(0, header);
  }

  const Code& code_;
  const ElfFile& file_;
  const Layout& layout_;
  std::string out_;
  std::size_t segment_;                   // where the new one starts in the file
  bool knows_pointers_;                   // since the loader has a list of them
  std::map<Address, Address> entrances_;  // of trapped functions, by their old starts
};

}  // namespace

std::string rewrite(const Code& code, const Layout& layout, const Traps& traps) {
  return Rewriter(code, layout).run(traps);
}

}  // namespace flopgate
