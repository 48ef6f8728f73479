#include "probes/profile/places.hpp"

#include "layout/matching.hpp"
#include "probes/trace/object_file.hpp"

namespace flopgate {
namespace {

// Decoding more would take seconds.
constexpr std::size_t kMostBytesCompared = std::size_t{40} << 20;

std::string below(const std::string& path, const fs::path& folder) {
  const std::string start = fs::weakly_canonical(folder) / "";
  return path.starts_with(start) ? path.substr(start.size()) : "";
}

std::string name_without_file(const Function& function) {
  return trace::readable_name(function.name.substr(0, function.name.find(' ')));
}

// By name, for the functions that are not the same. None if the files cannot be compared.
std::map<std::string, Edit> edits_between(const fs::path& one, const fs::path& other) {
  std::map<std::string, Edit> edits;
  try {
    if (!fs::exists(other) || same_content(one, other)) return edits;
    const std::array bytes = {read_file(one), read_file(other)};
    if (ElfFile(bytes[0]).loaded_bytes > kMostBytesCompared) return edits;
    const std::array codes = {Code(bytes[0]), Code(bytes[1])};
    const Matching matching(codes[0], codes[1]);
    std::array<std::set<std::string>, 2> names;
    for (const std::size_t side : {0, 1}) {
      const std::vector<Function>& functions = codes[side].functions;
      for (std::size_t i = 0; i < functions.size(); ++i) {
        const std::string& name = *names[side].insert(name_without_file(functions[i])).first;
        if (side == 1 && matching.changed()[i]) edits[name] = Edit::kChanged;
      }
    }
    for (const std::size_t side : {0, 1}) {
      for (const std::string& name : names[side]) {
        if (!names[1 - side].contains(name)) edits[name] = Edit::kOneSide;
      }
    }
  } catch (const Error&) {
    // The profile does without the marks.
  }
  return edits;
}

std::size_t indent_of(const std::string& line) {
  return line.find_first_not_of(" \t\r");
}

// The classes and functions around a line, as in "class Block/def run/".
std::string scope_of(const Strings& lines, std::size_t line) {
  std::string scope;
  for (std::size_t indent = indent_of(lines[line]); line-- > 0;) {
    const std::string_view text = trim(lines[line]);
    if (indent_of(lines[line]) >= indent || text.starts_with('#') || text.starts_with(')'))
      continue;
    indent = indent_of(lines[line]);
    if (text.starts_with("class ") || contains(text, "def "))
      scope.insert(0, std::string(text.substr(0, text.find_first_of("(:"))) + "/");
  }
  return scope;
}

// The text of each Python function in a scope that `header` begins, such as "def f(".
std::vector<Strings> definitions_in(const Strings& lines, const std::string& header,
                                    const std::string& scope) {
  std::vector<Strings> all;
  for (std::size_t start = 0; start < lines.size(); ++start) {
    if (!contains(lines[start], header) || scope_of(lines, start) != scope) continue;
    Strings& body = all.emplace_back(Strings{lines[start]});
    for (std::size_t i = start; i-- > 0 && trim(lines[i]).starts_with('@');)
      body.push_back(lines[i]);
    for (std::size_t i = start + 1; i < lines.size(); ++i) {
      if (indent_of(lines[i]) <= indent_of(lines[start]) && !trim(lines[i]).starts_with(')')) break;
      if (!trim(lines[i]).empty()) body.push_back(lines[i]);
    }
  }
  return all;
}

}  // namespace

std::vector<CodePlace> Places::of(const std::vector<trace::CallFrame>& frames,
                                  const Benchmark& side, const Benchmark* other) {
  const Program& own = *side.program;
  const Program& twin = other != nullptr ? *other->program : own;
  std::vector<CodePlace> places;
  for (const trace::CallFrame& frame : frames) {
    CodePlace& place = places.emplace_back(CodePlace{.function = frame.function});
    if (other == nullptr) continue;
    choose_line(frame, own, twin, place);
    place.edit = frame.python_start > 0 ? edit_of_python(frame, own, twin)
                                        : edit_of_native(frame, own, twin);
    // A standard template is the project's own only through what was inlined into it.
    if (frame.is_standard && place.file.empty() && place.edit != Edit::kChanged) {
      place.edit = Edit::kForeign;
    }
  }
  return places;
}

Edit Places::edit_of_native(const trace::CallFrame& frame, const Program& own,
                            const Program& other) {
  const std::string place = below(frame.object, own.scratch);
  if (place.empty()) return Edit::kForeign;
  const fs::path twin = fs::weakly_canonical(other.scratch / place);
  const auto [found, is_new] = edits_.try_emplace({frame.object, twin});
  if (is_new) found->second = edits_between(frame.object, twin);
  const auto edit = found->second.find(frame.function);
  return edit == found->second.end() ? Edit::kSame : edit->second;
}

Edit Places::edit_of_python(const trace::CallFrame& frame, const Program& own,
                            const Program& other) {
  const std::string& file = in_repository(frame.object, own, other);
  if (file.empty()) return Edit::kForeign;
  const std::string name = frame.function.substr(frame.function.rfind('.') + 1);
  // A lambda or a comprehension is part of the function around it.
  if (name.starts_with('<')) return Edit::kOneSide;
  const Strings& lines = lines_of(own, file);
  if (frame.python_start > std::ssize(lines)) return Edit::kSame;
  const std::string scope = scope_of(lines, frame.python_start - 1);
  const auto here = definitions_in(lines, "def " + name + "(", scope);
  const auto there = definitions_in(lines_of(other, file), "def " + name + "(", scope);
  if (here == there) return Edit::kSame;
  return there.empty() ? Edit::kOneSide : Edit::kChanged;
}

// The innermost line that the other side lacks, or else the innermost in the repository.
void Places::choose_line(const trace::CallFrame& frame, const Program& own, const Program& other,
                         CodePlace& place) {
  for (const trace::SourceLine& source : frame.lines) {
    const std::string& file = in_repository(source.file, own, other);
    if (file.empty()) continue;
    const Strings& lines = lines_of(own, file);
    if (source.line < 1 || source.line > std::ssize(lines)) continue;
    const std::string& text = lines[source.line - 1];
    const bool differs =
        trim(text).size() > 3 &&
        std::ranges::count(lines, text) > std::ranges::count(lines_of(other, file), text);
    if (!place.file.empty() && !differs) continue;
    place.inlined = source.function;
    place.file = file;
    place.line = source.line;
    place.line_hash = static_cast<int>(std::hash<std::string>()(file + text) % INT32_MAX);
    place.line_differs = differs;
    if (differs) return;
  }
}

// Empty if it is not there. A compiler's cache may have kept the other side's path, and a build may
// have rewritten it or installed a copy.
const std::string& Places::in_repository(const std::string& file, const Program& own,
                                         const Program& other) {
  const auto [found, is_new] = paths_.try_emplace({&own, file});
  if (!is_new || !own.workspace) return found->second;
  std::error_code no_file;
  const bool is_elsewhere = file.starts_with('/') && fs::exists(file, no_file) &&
                            below(file, own.scratch).empty() && below(file, other.scratch).empty();
  for (const Program* program : {&own, &other}) {
    const std::string rest = program->workspace ? below(file, program->workspace->checkout()) : "";
    if (!rest.empty()) return found->second = rest;
  }
  for (std::string rest = "/" + file; !is_elsewhere && contains(rest, "/");) {
    rest.erase(0, rest.find('/') + 1);
    if (rest.starts_with('/') || rest.starts_with("..")) continue;
    if (fs::is_regular_file(own.workspace->checkout() / rest, no_file)) return found->second = rest;
  }
  return found->second;
}

const Strings& Places::lines_of(const Program& program, const std::string& file) {
  const fs::path path = program.workspace ? program.workspace->checkout() / file : fs::path();
  const auto [found, is_new] = sources_.try_emplace(path);
  if (is_new) found->second = split(try_read_file(path).value_or(""), '\n');
  return found->second;
}

void ProfileSum::add(const std::vector<CodePlace>& places, const std::vector<CallStack>& stacks,
                     double factor) {
  std::vector<int> numbers;
  numbers.reserve(places.size());
  for (const CodePlace& place : places) {
    numbers.push_back(numbers_.try_emplace(place, static_cast<int>(numbers_.size())).first->second);
  }
  for (CallStack stack : stacks) {
    for (int& place : stack.places) place = numbers.at(place);
    if (!stack.places.empty()) amounts_[{stack.places, stack.activity}] += factor * stack.amount;
  }
}

CallProfile ProfileSum::profile() const {
  std::vector<const CodePlace*> all(numbers_.size());
  for (const auto& [place, number] : numbers_) all[number] = &place;
  CallProfile profile;
  std::map<int, int> kept;
  for (const auto& [key, amount] : amounts_) {
    if (amount <= 0) continue;
    CallStack& stack = profile.stacks.emplace_back(CallStack{key.first, key.second, amount});
    for (int& place : stack.places) {
      const auto [found, is_new] = kept.try_emplace(place, static_cast<int>(kept.size()));
      if (is_new) profile.places.push_back(*all[place]);
      place = found->second;
    }
  }
  return profile;
}

}  // namespace flopgate
