#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace flopgate {

/// flopgate cannot judge. The message is for the user: it names the cause, and the remedy if any.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// What `step` returns. An Error from it gets `context` and a colon before its message.
template <typename Step>
auto in_context(std::string_view context, Step step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Error("{}: {}", context, error.what());
  }
}

/// The machine failed, which says nothing of any commit. It is no Error, so that nothing that
/// forgives a broken commit can forgive it.
class MachineFault : public std::runtime_error {
 public:
  template <typename... Args>
  explicit MachineFault(fmt::format_string<Args...> message, Args&&... args)
      : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

}  // namespace flopgate
