#include "probes/profile/python_frames.hpp"

namespace flopgate::trace {
namespace {

fs::path stacks_file(const fs::path& folder, pid_t process) {
  return folder / "python" / std::to_string(process);
}

}  // namespace

void ask_for_python_stacks(const fs::path& folder) {
  fs::create_directories(folder / "python");
  setenv("FLOPGATE_STACKS", (folder / "python").c_str(), 1);
}

bool writes_python_stacks(const fs::path& folder, pid_t process) {
  return access(stacks_file(folder, process).c_str(), F_OK) == 0;
}

PythonStacks::PythonStacks(const fs::path& folder, pid_t process, std::vector<CallFrame>& frames)
    : frames_(frames) {
  const auto number = [](const std::string& word) {
    return static_cast<int>(std::strtol(word.c_str(), nullptr, 10));
  };
  const auto first = static_cast<int>(frames.size());
  for (const std::string& line :
       split(try_read_file(stacks_file(folder, process)).value_or(""), '\n')) {
    const Strings words = split(line, '\t');
    if (words.size() >= 5 && words[0] == "frame") {
      frames.push_back({.function = words[3],
                        .object = words[4],
                        .lines = {{.file = words[4], .line = number(words[1])}},
                        .python_start = std::max(number(words[2]), 1)});
    } else if (words.size() > 3 && words[0] == "stack") {
      std::vector<int>& stack = stacks_[{number(words[1]), std::strtod(words[2].c_str(), nullptr)}];
      for (std::size_t i = words.size() - 1; i >= 3; --i) {
        const int frame = first + number(words[i]);
        if (frame >= first && frame < std::ssize(frames)) stack.push_back(frame);
      }
    }
  }
}

std::vector<int> PythonStacks::merged(const std::vector<int>& native, double key,
                                      pid_t thread) const {
  auto next = stacks_.lower_bound({thread, key});
  // A thread that Python does not know works for the main one.
  if (next == stacks_.end() || next->first.first != thread)
    next = stacks_.lower_bound({thread = 0, key});
  if (next == stacks_.end() || next->first.first != thread || next->second.empty()) return native;
  std::vector<int> stack = next->second;
  // What the interpreter last called. A thread of a library has no interpreter on its stack.
  const auto innermost = std::find_if(native.rbegin(), native.rend(), [&](int frame) {
    return frames_[frame].function.starts_with("_PyEval_EvalFrame");
  });
  auto called = innermost.base();
  while (innermost != native.rend() && called != native.end() &&
         frames_[*called].object == frames_[*innermost].object) {
    ++called;
  }
  stack.insert(stack.end(), called, native.end());
  return stack;
}

}  // namespace flopgate::trace
