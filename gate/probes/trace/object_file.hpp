// A program or a shared library on disk: its code, symbols and lines, through elfutils.
#pragma once

#include <cstdint>
#include <memory>

#include "probes/trace/symbol_names.hpp"
#include "probes/trace/trace.hpp"

namespace flopgate::trace {

using Word = std::uint64_t;

struct FunctionSymbol {
  Word address;
  Word size;
  std::string_view name;  ///< Mangled.
};

/// All addresses are as the file was linked.
class ObjectFile {
 public:
  /// Each file is read once, and stays. Null if it is no ELF file.
  static ObjectFile* open(const std::string& path);

  explicit ObjectFile(std::string path);
  ~ObjectFile();

  const std::string& path() const { return path_; }

  /// The address of a byte of the file that is loaded as code.
  std::optional<Word> address_of(Word offset) const;
  std::optional<Word> offset_of(Word address) const;

  /// How far an address is loaded after the code that is mapped from `offset`.
  Word distance_to(Word address, Word offset) const;

  /// The addresses of those whose symbol begins so.
  std::vector<Word> variables_named(std::string_view start) const;

  /// To the end of the file; empty if there is none.
  std::string_view code_at(Word address) const;

  /// In no order, and with aliases.
  const std::vector<FunctionSymbol>& functions() const { return functions_; }

  /// Also looks in the system's debug files.
  const FunctionSymbol* function_at(Word address);

  /// A name that stays the same from one build to the next.
  std::string name_at(Word address);

  /// From the innermost inlined function outwards; none without debug information.
  std::vector<SourceLine> lines_at(Word address);

 private:
  struct Handles;

  std::string path_;
  std::unique_ptr<Handles> handles_;
  std::vector<FunctionSymbol> functions_;
  std::optional<std::vector<FunctionSymbol>> by_address_;
};

}  // namespace flopgate::trace
