// A linked x86-64 program or shared library, as far as moving its functions needs it.
#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "text/error.hpp"

namespace flopgate {

/// As the file was linked.
using Address = std::uint64_t;

struct ElfSection : Elf64_Shdr {
  std::string_view name;
};

struct Symbol : Elf64_Sym {
  std::string_view name;
  std::string_view file;  ///< The source of a local one.
  std::size_t offset;     ///< Of its entry in the file.
};

struct Relocation : Elf64_Rela {
  std::size_t offset;
};

/// The entry that unwinds through one function, an FDE.
struct Frame {
  Address address;
  std::uint32_t length;  ///< Of the entry.
  std::uint32_t covers;  ///< Bytes of code; zero if the entry cannot be copied.
  /// Where in the entry the relative address of its exception table stands; zero if nowhere.
  std::uint32_t handlers_at;
};

/// Every function throws Error, with a phrase that reads on from the file's name.
class ElfFile {
 public:
  /// The bytes must outlive it.
  explicit ElfFile(std::string_view bytes);

  std::string_view bytes_at(std::size_t offset, std::size_t size) const;

  template <typename Value>
  Value read(std::size_t offset) const {
    Value value;
    std::memcpy(&value, bytes_at(offset, sizeof value).data(), sizeof value);
    return value;
  }

  /// The section whose bytes in the file are loaded at an address, or null.
  const ElfSection* section_at(Address address) const;
  std::size_t offset_of(Address address) const;

  /// Empty if the file does not hold all of them.
  std::string_view loaded(Address address, std::size_t size) const;

  std::vector<Symbol> symbols(std::uint32_t table_type) const;
  std::vector<Relocation> relocations() const;

  Elf64_Ehdr header{};
  std::vector<Elf64_Phdr> segments;
  std::vector<ElfSection> sections;
  std::map<Address, Frame> frames;  ///< By the address of their function.
  Address frames_start = 0;
  Address start = UINT64_MAX;  ///< Of all that is loaded.
  Address end = 0;
  std::size_t loaded_bytes = 0;  ///< What follows in the file is for tools alone.

 private:
  template <typename Entry>
  std::vector<Entry> read_all(std::size_t offset, std::size_t count) const;
  std::string_view name_at(std::size_t table, std::size_t offset) const;
  Frame read_frame(Address address) const;
  void read_frames();

  std::string_view bytes_;
};

/// Of the index of frames: version 1, a relative start, a 32-bit count, entries from the index.
inline constexpr std::uint32_t kUsualFrameIndex = 0x3b031b01;

}  // namespace flopgate
