#pragma once

#include <functional>
#include <stdexcept>
#include <string>

#include "reference/buffer.hpp"
#include "support/catch.hpp"

namespace flopgate::attention::test {

/// Why `call` is refused, which must leave `output` as it was; or "accepted".
inline std::string refusal_of(const std::function<void()>& call, const reference::Buffer& output) {
  const reference::Buffer before = output.slice(0, output.size());
  try {
    call();
  } catch (const std::invalid_argument& error) {
    CHECK((output == before));
    return error.what();
  }
  return "accepted";
}

}  // namespace flopgate::attention::test
