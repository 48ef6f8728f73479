#include "probes/memory/allocators.hpp"

namespace flopgate::trace {
namespace {

std::map<std::string, SizeIn, std::less<>> known_allocators() {
  std::map<std::string, SizeIn, std::less<>> all = {{"mmap", SizeIn::kMapping},
                                                    {"mremap", SizeIn::kThird}};
  // Whether a new thread needs a stack, and its first free() an arena, is up to the others' timing.
  for (const char* name : {"pthread_create", "_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm"})
    all[name] = SizeIn::kNone;
  // The C library's, and those of jemalloc, mimalloc, tcmalloc, TBB, rpmalloc, dlmalloc and MKL.
  for (const std::string prefix :
       {"", "je_", "_rjem_", "mi_", "tc_", "scalable_", "rp", "dl", "mkl_"}) {
    for (const char* name : {"malloc", "mallocx", "valloc", "pvalloc"}) {
      all[prefix + name] = SizeIn::kFirst;
    }
    for (const char* name : {"realloc", "rallocx", "memalign", "aligned_alloc"}) {
      all[prefix + name] = SizeIn::kSecond;
    }
    all[prefix + "free"] = SizeIn::kNone;
    all[prefix + "calloc"] = SizeIn::kProduct;
    all[prefix + "posix_memalign"] = SizeIn::kThird;
  }
  for (const char* name : {"mi_zalloc", "mi_malloc_aligned", "mi_zalloc_aligned", "mi_new",
                           "scalable_aligned_malloc"}) {
    all[name] = SizeIn::kFirst;
  }
  // Each operator new but the one that is given its place.
  for (const std::string name : {"_Znwm", "_Znam"}) {
    for (const char* more :
         {"", "RKSt9nothrow_t", "St11align_val_t", "St11align_val_tRKSt9nothrow_t"}) {
      all[name + more] = SizeIn::kFirst;
    }
  }
  return all;
}

const std::map<Word, const FunctionSymbol*>& allocators_in(const ObjectFile& file) {
  static std::map<const ObjectFile*, std::map<Word, const FunctionSymbol*>> by_file;
  const auto [found, is_new] = by_file.try_emplace(&file);
  if (!is_new) return found->second;
  for (const FunctionSymbol& function : file.functions()) {
    if (size_argument_of(function.name)) found->second.emplace(function.address, &function);
  }
  return found->second;
}

}  // namespace

std::optional<SizeIn> size_argument_of(std::string_view symbol) {
  static const auto known = known_allocators();
  const auto found = known.find(symbol);
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

const FunctionSymbol* allocator_at(const CodeOrigin& origin) {
  if (origin.file == nullptr) return nullptr;
  const auto& all = allocators_in(*origin.file);
  return all.contains(origin.address) ? all.at(origin.address) : nullptr;
}

void require_an_allocator(AddressSpace& memory) {
  for (const AddressSpace::CodeMapping& code : memory.read_mappings()) {
    if (code.file == nullptr) continue;
    for (const auto& [address, function] : allocators_in(*code.file)) {
      if (function->name.ends_with("malloc")) return;
    }
  }
  throw Error(
      "its allocator cannot be seen, as no function is called malloc; keep the allocator's "
      "symbols, or gate the peak alone: memory_tolerance = {{ peak_memory = \"5%\" }}");
}

}  // namespace flopgate::trace
