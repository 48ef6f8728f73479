#include "system/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "system/environment.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

}  // namespace

bool is_terminal(int descriptor) {
  return isatty(descriptor) != 0 && environment_value("TERM") != "dumb";
}

Progress::Progress() : terminal_(is_terminal(STDERR_FILENO)) {}

Progress::~Progress() {
  if (terminal_) std::fputs(kClearLine, stderr);
}

void Progress::stage(std::string_view text) {
  const std::string line = fmt::format("[{:4.0f}s] {}", since_start_.seconds(), printable(text));
  // With wrapping off, a long line stays one row that the next can replace.
  const std::string shown =
      terminal_ ? fmt::format("{}\x1b[?7l{}\x1b[?7h", kClearLine, line) : line + "\n";
  std::fputs(shown.c_str(), stderr);
  since_line_ = {};
}

void Progress::update(std::string_view text) {
  if (terminal_ || since_line_.seconds() > 10) stage(text);
}

}  // namespace flopgate
