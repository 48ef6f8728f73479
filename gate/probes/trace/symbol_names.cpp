#include "probes/trace/symbol_names.hpp"

#include <cxxabi.h>

#include <charconv>
#include <memory>

#include "text/glob.hpp"

namespace flopgate::trace {
namespace {

// Rust's older names end with a hash, which changes from build to build, and escape punctuation.
std::string without_rust_escapes(std::string name) {
  constexpr std::size_t kHash = 19;
  const std::size_t end = name.rfind("::h");
  if (end == std::string::npos || end + kHash != name.size() ||
      name.find_first_not_of("0123456789abcdef", end + 3) != std::string::npos) {
    return name;
  }
  name = replace_all(name.substr(name.starts_with("_$") ? 1 : 0), "::_$", "::$");
  name.resize(name.size() - kHash);
  for (const auto& [escape, plain] : {std::pair("..", "::"),
                                      {"$LT$", "<"},
                                      {"$GT$", ">"},
                                      {"$RF$", "&"},
                                      {"$BP$", "*"},
                                      {"$LP$", "("},
                                      {"$RP$", ")"},
                                      {"$C$", ","},
                                      {"$u20$", " "},
                                      {"$u5b$", "["},
                                      {"$u5d$", "]"},
                                      {"$u7b$", "{"},
                                      {"$u7d$", "}"}}) {
    name = replace_all(name, escape, plain);
  }
  return name;
}

// Of Rust's newer names, for which the C++ library has no reader: the identifiers, without the
// hashes and references between them. Those of generic arguments follow the function's.
std::string rust_identifiers(std::string_view symbol) {
  Strings names;
  for (char before = 0; !symbol.empty();) {
    std::size_t size = 0;
    const char* end = std::from_chars(symbol.data(), symbol.data() + symbol.size(), size).ptr;
    if (symbol[0] != '0' && end != symbol.data()) {
      symbol.remove_prefix(end - symbol.data());
      if (symbol.starts_with('_')) symbol.remove_prefix(1);
      names.emplace_back(symbol.substr(0, size));
    } else {
      // After N comes the letter of a namespace.
      const bool is_number = before != 'N' && (symbol[0] == 's' || symbol[0] == 'B');
      size = is_number ? std::min(symbol.find('_'), symbol.size()) + 1 : 1;
    }
    before = size == 1 && !symbol.empty() ? symbol[0] : '\0';
    symbol.remove_prefix(std::min(size, symbol.size()));
  }
  return join(names, "::");
}

}  // namespace

std::string readable_name(std::string_view symbol) {
  for (const char* suffix : {"@", ".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.",
                             ".llvm.", "._omp_fn.", ".omp_outlined", ".localalias"}) {
    if (const std::size_t at = symbol.find(suffix); at > 0) symbol = symbol.substr(0, at);
  }
  if (symbol.starts_with("_RN") || symbol.starts_with("_RIN")) return rust_identifiers(symbol);
  std::string name(symbol);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? without_rust_escapes(plain.get()) : name;
}

bool is_standard_symbol(std::string_view symbol) {
  static const Strings mangled = {"_ZSt*",          "_ZNS*",          "_ZNKS*",
                                  "_ZN9__gnu_cxx*", "_ZN9benchmark*", "_ZNK9benchmark*",
                                  "_ZN5Catch*",     "_ZNK5Catch*"};
  static const Strings of_rust = {"std::*", "core::*", "alloc::*", "criterion::*", "__rustc::*"};
  if (any_glob_matches(mangled, symbol)) return true;
  const std::string name = readable_name(symbol);
  return any_glob_matches(of_rust, std::string_view(name).substr(name.starts_with('<') ? 1 : 0));
}

}  // namespace flopgate::trace
