#include "probes/trace/object_file.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>

#include <set>

namespace flopgate::trace {

// Entries of debug information, by the addresses that they cover.
class EntryIndex {
 public:
  void add(Dwarf_Die& entry) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&entry, at, &base, &start, &end)) > 0;) {
      // The linker leaves what it dropped at zero.
      if (start != 0) by_start_.try_emplace(start, end, entry);
    }
  }

  std::optional<Dwarf_Die> find(Word address) const {
    auto found = by_start_.upper_bound(address);
    if (found == by_start_.begin() || address >= (--found)->second.first) return std::nullopt;
    return found->second.second;
  }

 private:
  std::map<Word, std::pair<Word, Dwarf_Die>> by_start_;
};

namespace {

std::vector<FunctionSymbol> symbols_in(Elf* elf, int type) {
  std::vector<FunctionSymbol> all;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int i = 0; gelf_getsym(table, i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) != type || symbol.st_shndx == SHN_UNDEF) continue;
      const char* name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (name != nullptr) all.push_back({symbol.st_value, symbol.st_size, name});
    }
  }
  return all;
}

std::string debug_file_of(Elf* elf) {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
  std::string path = "/usr/lib/debug/.build-id/";
  for (ssize_t i = 0; i < size; ++i) {
    path += fmt::format("{:02x}{}", static_cast<const unsigned char*>(id)[i], i == 0 ? "/" : "");
  }
  return path + ".debug";
}

std::string name_of_entry(Dwarf_Die& entry) {
  Dwarf_Attribute attribute;
  const char* name = dwarf_formstring(dwarf_attr_integrate(&entry, DW_AT_linkage_name, &attribute));
  if (name == nullptr) name = dwarf_diename(&entry);
  return name == nullptr ? "" : readable_name(name);
}

Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

// The calls inlined at an address, outermost first.
std::vector<Dwarf_Die> inlined_in(Dwarf_Die scope, Word address) {
  std::vector<Dwarf_Die> calls;
  for (bool more = dwarf_child(&scope, &scope) == 0; more;) {
    const int tag = dwarf_tag(&scope);
    const bool holds = (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
                       dwarf_haspc(&scope, address) > 0;
    if (holds && tag == DW_TAG_inlined_subroutine) calls.push_back(scope);
    more = (holds ? dwarf_child(&scope, &scope) : dwarf_siblingof(&scope, &scope)) == 0;
  }
  return calls;
}

}  // namespace

struct ObjectFile::Handles {
  explicit Handles(const std::string& path) {
    const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    elf = elf_begin(file, ELF_C_READ_MMAP_PRIVATE, nullptr);
    elf_cntl(elf, ELF_C_FDDONE);
    close(file);
    GElf_Phdr segment{};
    for (int i = 0; gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) code.push_back(segment);
    }
  }
  ~Handles() {
    dwarf_end(dwarf);
    elf_end(elf);
  }
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;

  // Clang writes no index of addresses, so each unit is asked.
  std::optional<Dwarf_Die> unit_at(Word address) {
    if (!units) {
      units.emplace();
      dwarf = dwarf_begin_elf(elf, DWARF_C_READ, nullptr);
      Dwarf_Die unit;
      for (Dwarf_CU* at = nullptr;
           dwarf_get_units(dwarf, at, &at, nullptr, nullptr, &unit, nullptr) == 0;) {
        units->add(unit);
      }
    }
    return units->find(address);
  }

  std::optional<Dwarf_Die> function_at(Dwarf_Die& unit, Word address) {
    const auto add = [](Dwarf_Die* function, void* index) -> int {
      static_cast<EntryIndex*>(index)->add(*function);
      return DWARF_CB_OK;
    };
    if (units_read.insert(dwarf_dieoffset(&unit)).second) dwarf_getfuncs(&unit, add, &functions, 0);
    return functions.find(address);
  }

  Elf* elf = nullptr;
  Dwarf* dwarf = nullptr;
  std::vector<GElf_Phdr> code;
  std::optional<EntryIndex> units;
  std::set<Dwarf_Off> units_read;
  EntryIndex functions;
};

ObjectFile* ObjectFile::open(const std::string& path) {
  static std::map<std::string, ObjectFile> files;
  ObjectFile& file = files.try_emplace(path, path).first->second;
  return elf_kind(file.handles_->elf) == ELF_K_ELF ? &file : nullptr;
}

ObjectFile::ObjectFile(std::string path)
    : path_(std::move(path)),
      handles_(std::make_unique<Handles>(path_)),
      functions_(symbols_in(handles_->elf, STT_FUNC)) {}

ObjectFile::~ObjectFile() = default;

std::optional<Word> ObjectFile::address_of(Word offset) const {
  for (const GElf_Phdr& part : handles_->code) {
    if (offset - part.p_offset < part.p_filesz) return offset - part.p_offset + part.p_vaddr;
  }
  return std::nullopt;
}

std::optional<Word> ObjectFile::offset_of(Word address) const {
  for (const GElf_Phdr& part : handles_->code) {
    if (address - part.p_vaddr < part.p_filesz) return address - part.p_vaddr + part.p_offset;
  }
  return std::nullopt;
}

Word ObjectFile::distance_to(Word address, Word offset) const {
  const auto part = std::ranges::find_if(
      handles_->code, [&](const GElf_Phdr& one) { return offset < one.p_offset + one.p_filesz; });
  if (part == handles_->code.end()) throw Error("{} is not what was loaded", path_);
  return address - part->p_vaddr + part->p_offset - offset;
}

std::vector<Word> ObjectFile::variables_named(std::string_view start) const {
  std::vector<Word> addresses;
  for (const FunctionSymbol& symbol : symbols_in(handles_->elf, STT_OBJECT)) {
    if (symbol.name.starts_with(start)) addresses.push_back(symbol.address);
  }
  return addresses;
}

std::string_view ObjectFile::code_at(Word address) const {
  std::size_t size = 0;
  const char* bytes = elf_rawfile(handles_->elf, &size);
  return std::string_view(bytes, size).substr(std::min(offset_of(address).value_or(size), size));
}

const FunctionSymbol* ObjectFile::function_at(Word address) {
  if (!by_address_) {
    by_address_ = functions_;
    if (const ObjectFile* debug = open(debug_file_of(handles_->elf))) {
      append(*by_address_, debug->functions());
    }
    // Of a function's aliases, the shortest is the one that people know.
    std::ranges::sort(*by_address_, [](const FunctionSymbol& a, const FunctionSymbol& b) {
      if (a.address != b.address) return a.address < b.address;
      return std::pair(a.name.size(), a.name) > std::pair(b.name.size(), b.name);
    });
  }
  auto found = std::ranges::upper_bound(*by_address_, address, {}, &FunctionSymbol::address);
  if (found == by_address_->begin()) return nullptr;
  --found;
  return address - found->address < found->size ? &*found : nullptr;
}

std::string ObjectFile::name_at(Word address) {
  if (const FunctionSymbol* function = function_at(address)) return readable_name(function->name);
  return fmt::format("(no symbol, {})", fs::path(path_).filename().string());
}

std::vector<SourceLine> ObjectFile::lines_at(Word address) {
  std::optional<Dwarf_Die> unit = handles_->unit_at(address);
  Dwarf_Line* row = unit ? dwarf_getsrc_die(&*unit, address) : nullptr;
  if (row == nullptr) return {};
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&*unit, DW_AT_comp_dir, &attribute));
  const auto whole = [&](const char* file) {
    return (fs::path(folder == nullptr ? "" : folder) / (file == nullptr ? "" : file))
        .lexically_normal()
        .string();
  };
  std::vector<SourceLine> lines = {{.file = whole(dwarf_linesrc(row, nullptr, nullptr))}};
  dwarf_lineno(row, &lines.back().line);
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&*unit, &files, nullptr);
  if (const std::optional<Dwarf_Die> function = handles_->function_at(*unit, address)) {
    for (auto calls = inlined_in(*function, address); !calls.empty(); calls.pop_back()) {
      Dwarf_Die& call = calls.back();
      lines.back().function = name_of_entry(call);
      lines.push_back(
          {.file = whole(dwarf_filesrc(files, number_of(call, DW_AT_call_file), nullptr, nullptr)),
           .line = static_cast<int>(number_of(call, DW_AT_call_line))});
    }
  }
  return lines;
}

}  // namespace flopgate::trace
