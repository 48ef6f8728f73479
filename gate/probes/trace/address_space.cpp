#include "probes/trace/address_space.hpp"

#include <elfutils/libdwfl.h>
#include <fcntl.h>

#include <sstream>

namespace flopgate::trace {
namespace {

constexpr Word kPage = 4096;
constexpr std::size_t kDeepestStack = 200;

}  // namespace

std::string CodeOrigin::name() const {
  if (file != nullptr) return file->name_at(address);
  return is_generated ? "(generated code)" : "(vdso)";
}

AddressSpace::AddressSpace(pid_t process)
    : process_(process),
      memory_(open(fmt::format("/proc/{}/mem", process).c_str(), O_RDONLY | O_CLOEXEC)) {}

AddressSpace::~AddressSpace() {
  dwfl_end(unwinder_);
  close(memory_);
}

std::string AddressSpace::bytes_at(Word address, std::size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(
      std::max<ssize_t>(pread(memory_, bytes.data(), size, static_cast<off_t>(address)), 0));
  return bytes;
}

Word AddressSpace::word_at(Word address) const {
  Word word = 0;
  bytes_at(address, sizeof word).copy(reinterpret_cast<char*>(&word), sizeof word);
  return word;
}

const std::vector<AddressSpace::CodeMapping>& AddressSpace::read_mappings() {
  const auto files = [&] {
    return std::ranges::count(mappings_, false, &CodeMapping::is_generated);
  };
  const auto files_before = files();
  mappings_.clear();
  for (const std::string& line :
       split(try_read_file(fmt::format("/proc/{}/maps", process_)).value_or(""), '\n')) {
    // "START-END r-xp OFFSET DEVICE INODE PATH"
    const std::string_view rights = std::string_view(line).substr(line.find(' ') + 1, 4);
    if (rights[2] != 'x') continue;
    CodeMapping mapping{};
    std::istringstream words(line);
    char dash = 0;
    std::string path;
    words >> std::hex >> mapping.start >> dash >> mapping.end >> path >> mapping.offset;
    words >> path >> path >> std::ws;
    path.clear();
    std::getline(words, path);
    if (path.starts_with('/') && rights == "r-xp") mapping.file = ObjectFile::open(path);
    mapping.is_generated = mapping.file == nullptr && path != "[vdso]";
    mappings_.push_back(mapping);
  }
  unwinder_is_stale_ |= files() != files_before;
  return mappings_;
}

std::optional<CodeOrigin> AddressSpace::known_origin_of(Word address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &CodeMapping::end);
  if (found == mappings_.end() || address < found->start) return std::nullopt;
  if (found->file == nullptr) return CodeOrigin{.is_generated = found->is_generated};
  const std::optional<Word> linked =
      found->file->address_of(address - found->start + found->offset);
  return CodeOrigin{found->file, linked.value_or(0)};
}

std::optional<CodeOrigin> AddressSpace::origin_of(Word address) {
  if (!known_origin_of(address)) read_mappings();
  return known_origin_of(address);
}

void AddressSpace::prepare_unwinder() {
  // It never looks for debug files, which it would download.
  static const Dwfl_Callbacks files = {.find_elf = dwfl_linux_proc_find_elf,
                                       .find_debuginfo = [](auto...) { return -1; }};
  static const Dwfl_Thread_Callbacks threads = {
      .next_thread = [](Dwfl*, void*, void**) { return 0; },
      .get_thread =
          [](Dwfl*, pid_t, void* space, void** argument) {
            *argument = space;
            return true;
          },
      .memory_read =
          [](Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* argument) {
            auto& space = *static_cast<AddressSpace*>(argument);
            const auto [page, is_new] = space.pages_.try_emplace(address / kPage);
            if (is_new) page->second = space.bytes_at(address / kPage * kPage, kPage);
            if (address % kPage + sizeof *word > page->second.size()) return false;
            std::memcpy(word, &page->second[address % kPage], sizeof *word);
            return true;
          },
      .set_initial_registers =
          [](Dwfl_Thread* thread, void* argument) {
            const Registers& r = static_cast<AddressSpace*>(argument)->start_;
            const std::array<Dwarf_Word, 17> all = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
                                                    r.rbp, r.rsp, r.r8,  r.r9,  r.r10, r.r11,
                                                    r.r12, r.r13, r.r14, r.r15, r.rip};
            return dwfl_thread_state_registers(thread, 0, all.size(), all.data());
          }};
  if (!std::exchange(unwinder_is_stale_, false)) return;
  if (unwinder_ == nullptr) unwinder_ = dwfl_begin(&files);
  dwfl_report_begin(unwinder_);
  dwfl_linux_proc_report(unwinder_, process_);
  dwfl_report_end(unwinder_, nullptr, nullptr);
  unwinder_is_attached_ =
      unwinder_is_attached_ || dwfl_attach_state(unwinder_, nullptr, process_, &threads, this);
}

std::vector<Word> AddressSpace::return_addresses(const Registers& registers) {
  prepare_unwinder();
  start_ = registers;
  pages_.clear();
  std::vector<Word> addresses;
  const auto add = [](Dwfl_Frame* frame, void* argument) -> int {
    auto& all = *static_cast<std::vector<Word>*>(argument);
    Dwarf_Addr address = 0;
    bool is_exact = false;
    if (!dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
    // A call's own address, as the one after it may belong to another line.
    all.push_back(is_exact ? address : address - 1);
    return all.size() < kDeepestStack ? DWARF_CB_OK : DWARF_CB_ABORT;
  };
  dwfl_getthread_frames(unwinder_, process_, add, &addresses);
  if (addresses.empty()) addresses.push_back(registers.rip);
  return addresses;
}

std::vector<CodeOrigin> AddressSpace::unwind(const Registers& registers) {
  origin_of(registers.rip);
  std::vector<CodeOrigin> stack;
  for (const Word address : return_addresses(registers)) {
    // Code without unwind tables leads to addresses that mean nothing.
    const bool is_trusted = stack.empty() || !stack.back().is_generated;
    const std::optional<CodeOrigin> origin =
        is_trusted ? origin_of(address) : known_origin_of(address);
    if (!origin) break;
    stack.push_back(*origin);
  }
  return stack;
}

std::vector<int> FrameTable::add(const std::vector<CodeOrigin>& innermost_first) {
  std::vector<int> stack;
  stack.reserve(innermost_first.size());
  for (const CodeOrigin& origin : innermost_first) {
    stack.push_back(numbers_.try_emplace(origin, static_cast<int>(numbers_.size())).first->second);
  }
  std::ranges::reverse(stack);
  return stack;
}

std::vector<CallFrame> FrameTable::frames(const std::string& own_folder) const {
  std::vector<CallFrame> all(numbers_.size());
  for (const auto& [origin, number] : numbers_) {
    CallFrame& frame = all[number];
    frame.function = origin.name();
    if (origin.file == nullptr) continue;
    frame.object = origin.file->path();
    if (frame.object.starts_with(own_folder)) frame.lines = origin.file->lines_at(origin.address);
    const FunctionSymbol* symbol = origin.file->function_at(origin.address);
    frame.is_standard = symbol != nullptr && is_standard_symbol(symbol->name);
  }
  return all;
}

}  // namespace flopgate::trace
