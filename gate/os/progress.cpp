#include "os/progress.hpp"

#include <array>
#include <cstdio>
#include <new>

#include "os/environment.hpp"
#include "text/markup.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

constexpr const char* kClearLine = "\r\x1b[K";

// Made beforehand, as nothing can be once memory has run out.
thread_local std::array<char, 400> memory_message = {"it ran out of memory"};

class OutOfMemory : public std::bad_alloc {
 public:
  const char* what() const noexcept override { return message_.data(); }

 private:
  decltype(memory_message) message_ = memory_message;
};

}  // namespace

void name_step(std::string_view step) {
  std::set_new_handler([] { throw OutOfMemory(); });
  *fmt::format_to_n(memory_message.data(), memory_message.size() - 1,
                    "it ran out of memory while {}", step)
       .out = '\0';
}

bool is_terminal(int descriptor) {
  return isatty(descriptor) != 0 && environment_value("TERM") != "dumb";
}

Progress::Progress() : terminal_(is_terminal(STDERR_FILENO)) {}

Progress::~Progress() {
  if (terminal_) std::fputs(kClearLine, stderr);
}

void Progress::stage(std::string_view text) {
  name_step(text);
  const std::string line =
      fmt::format("[{:4.0f}s] {}", since_start_.seconds(), inert_in_logs(printable(text)));
  // With wrapping off, a long line stays one row that the next can replace.
  const std::string shown =
      terminal_ ? fmt::format("{}\x1b[?7l{}\x1b[?7h", kClearLine, line) : line + "\n";
  std::fputs(shown.c_str(), stderr);
  since_line_ = {};
}

void Progress::update(std::string_view text) {
  name_step(text);
  if (terminal_ || since_line_.seconds() > 10) stage(text);
}

}  // namespace flopgate
