#include "layout/elf.hpp"

#include <algorithm>

namespace flopgate {
namespace {

// The encodings of an address that compilers use: 32 bits from its own place, or from zero.
constexpr char kRelative32 = 0x1b;
constexpr char kAbsolute32 = 0x03;

}  // namespace

template <typename Entry>
std::vector<Entry> ElfFile::read_all(std::size_t offset, std::size_t count) const {
  const std::string_view all = bytes_at(offset, count * sizeof(Entry));
  std::vector<Entry> entries(count);
  std::ranges::copy(all, reinterpret_cast<char*>(entries.data()));
  return entries;
}

ElfFile::ElfFile(std::string_view bytes) : bytes_(bytes) {
  if (!bytes.starts_with(ELFMAG)) throw Error("is no compiled program");
  header = read<Elf64_Ehdr>(0);
  if (header.e_machine != EM_X86_64 || header.e_ident[EI_CLASS] != ELFCLASS64) {
    throw Error("is not for x86-64");
  }
  segments = read_all<Elf64_Phdr>(header.e_phoff, header.e_phnum);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD) continue;
    bytes_at(segment.p_offset, segment.p_filesz);
    start = std::min(start, segment.p_vaddr);
    end = std::max(end, segment.p_vaddr + segment.p_memsz);
    loaded_bytes = std::max(loaded_bytes, segment.p_offset + segment.p_filesz);
  }
  for (const Elf64_Shdr& section : read_all<Elf64_Shdr>(header.e_shoff, header.e_shnum)) {
    sections.push_back({section, {}});
  }
  if (end > INT32_MAX || start >= end) throw Error("spans more than 2 GiB");
  if (sections.empty()) throw Error("has no section headers");
  for (ElfSection& section : sections) {
    section.name = name_at(header.e_shstrndx, section.sh_name);
    const bool is_loaded = (section.sh_flags & SHF_ALLOC) != 0 && section.sh_type != SHT_NOBITS;
    if (is_loaded && (section.sh_addr > end || section.sh_size > end - section.sh_addr))
      throw Error("is damaged");
  }
  read_frames();
}

std::string_view ElfFile::bytes_at(std::size_t offset, std::size_t size) const {
  if (offset > bytes_.size() || size > bytes_.size() - offset) throw Error("is damaged");
  return bytes_.substr(offset, size);
}

std::string_view ElfFile::name_at(std::size_t table, std::size_t offset) const {
  if (table >= sections.size() || offset > sections[table].sh_size) throw Error("is damaged");
  const std::string_view rest =
      bytes_at(sections[table].sh_offset, sections[table].sh_size).substr(offset);
  return rest.substr(0, rest.find('\0'));
}

const ElfSection* ElfFile::section_at(Address address) const {
  const auto found = std::ranges::find_if(sections, [&](const ElfSection& section) {
    return address - section.sh_addr < section.sh_size && section.sh_type != SHT_NOBITS &&
           (section.sh_flags & SHF_ALLOC) != 0;
  });
  return found == sections.end() ? nullptr : &*found;
}

std::size_t ElfFile::offset_of(Address address) const {
  const ElfSection* section = section_at(address);
  if (section == nullptr) throw Error("is damaged");
  return section->sh_offset + address - section->sh_addr;
}

std::string_view ElfFile::loaded(Address address, std::size_t size) const {
  const ElfSection* section = section_at(address);
  if (section == nullptr || size > section->sh_addr + section->sh_size - address) return {};
  return bytes_at(section->sh_offset + address - section->sh_addr, size);
}

std::vector<Symbol> ElfFile::symbols(std::uint32_t table_type) const {
  std::vector<Symbol> all;
  const auto table = std::ranges::find(sections, table_type, &ElfSection::sh_type);
  if (table == sections.end()) return all;
  std::string_view file;
  for (const auto& entry :
       read_all<Elf64_Sym>(table->sh_offset, table->sh_size / sizeof(Elf64_Sym))) {
    const std::string_view name = name_at(table->sh_link, entry.st_name);
    if (ELF64_ST_TYPE(entry.st_info) == STT_FILE) file = name;
    all.push_back({entry, name, ELF64_ST_BIND(entry.st_info) == STB_LOCAL ? file : "",
                   table->sh_offset + all.size() * sizeof entry});
  }
  return all;
}

std::vector<Relocation> ElfFile::relocations() const {
  std::vector<Relocation> all;
  for (const ElfSection& section : sections) {
    if (section.sh_type != SHT_RELA || (section.sh_flags & SHF_ALLOC) == 0) continue;
    std::size_t offset = section.sh_offset;
    for (const auto& entry : read_all<Elf64_Rela>(offset, section.sh_size / sizeof(Elf64_Rela))) {
      all.push_back({entry, offset});
      offset += sizeof entry;
    }
  }
  return all;
}

Frame ElfFile::read_frame(Address address) const {
  const std::size_t offset = offset_of(address);
  Frame frame{address, read<std::uint32_t>(offset) + 4, 0, 0};
  // The entry that it shares with others, its CIE, says how its addresses are written.
  const std::size_t shared = offset + 4 - read<std::uint32_t>(offset + 4);
  const std::string_view common = bytes_at(shared + 9, read<std::uint32_t>(shared) - 5);
  const std::string_view letters = common.substr(0, common.find('\0'));
  // On x86-64 the four numbers after the letters take a byte each.
  const std::string_view data = common.substr(std::min(letters.size() + 5, common.size()));
  if (letters == "zPLR" && data.size() >= 7 && (data[0] & 7) == 3 && data[6] == kRelative32) {
    constexpr std::uint32_t kHandlersAt = 17;
    if (data[5] != kRelative32 && data[5] != kAbsolute32) return frame;
    if (data[5] == kRelative32 && read<std::uint32_t>(offset + kHandlersAt) != 0)
      frame.handlers_at = kHandlersAt;
  } else if (letters != "zR" || !data.starts_with(kRelative32)) {
    return frame;
  }
  frame.covers = read<std::uint32_t>(offset + 12);
  return frame;
}

void ElfFile::read_frames() {
  const auto index = std::ranges::find(segments, Elf64_Word{PT_GNU_EH_FRAME}, &Elf64_Phdr::p_type);
  if (index == segments.end() || read<std::uint32_t>(index->p_offset) != kUsualFrameIndex) {
    throw Error("has no index of its unwind tables; link it with -Wl,--eh-frame-hdr");
  }
  frames_start = index->p_vaddr + 4 + read<std::int32_t>(index->p_offset + 4);
  const auto entries = read_all<std::int32_t>(
      index->p_offset + 12, 2 * std::size_t{read<std::uint32_t>(index->p_offset + 8)});
  for (std::size_t i = 0; i < entries.size(); i += 2) {
    frames[index->p_vaddr + entries[i]] = read_frame(index->p_vaddr + entries[i + 1]);
  }
}

}  // namespace flopgate
