#pragma once

#include <string>
#include <string_view>

#include "os/clock.hpp"

namespace flopgate {

/// Tells standard error what is going on: a terminal gets one line that rewrites itself and
/// vanishes at the end, and a log gets plain lines.
class Progress {
 public:
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  /// A new stage begins. Always shown.
  void stage(std::string_view text);

  /// Where the stage has got to. A log gets one such line in ten seconds at most.
  void update(std::string_view text);

 private:
  bool terminal_;
  Stopwatch since_start_;
  Stopwatch since_line_;
};

/// Says what this thread is doing, such as "reading a.json", for the message if memory runs out.
/// Progress does so by itself.
void name_step(std::string_view step);

/// Whether a stream is a terminal that takes escape sequences.
bool is_terminal(int descriptor);

}  // namespace flopgate
