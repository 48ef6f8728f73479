#include "system/elf_code.hpp"

#include <elf.h>

#include <cstring>
#include <fstream>

#include "text/error.hpp"

namespace flopgate {

ElfCode::ElfCode(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  const auto read = [&](std::uint64_t offset, void* into, std::uint64_t bytes) {
    file.seekg(static_cast<std::streamoff>(offset));
    if (!file.read(static_cast<char*>(into), static_cast<std::streamsize>(bytes))) {
      throw Error("cannot read the code of {}", path.string());
    }
  };
  Elf64_Ehdr header{};
  read(0, &header, sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_machine != EM_X86_64) {
    throw Error("{} is no x86-64 code", path.string());
  }
  for (std::uint64_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    read(header.e_phoff + i * header.e_phentsize, &segment, sizeof segment);
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    std::string& code =
        segments_.emplace_back(segment.p_vaddr, std::string(segment.p_filesz, '\0')).second;
    read(segment.p_offset, code.data(), code.size());
  }
}

std::string_view ElfCode::from(std::uint64_t address) const {
  for (const auto& [start, code] : segments_) {
    if (address >= start && address - start < code.size()) {
      return std::string_view(code).substr(address - start);
    }
  }
  return {};
}

}  // namespace flopgate
