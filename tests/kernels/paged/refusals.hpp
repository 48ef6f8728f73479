#pragma once

#include <functional>
#include <string>

#include "kernels/refusal_of.hpp"

namespace flopgate::attention::test {

/// Checks that `call` throws std::invalid_argument with `words` in its message.
inline void check_refusal(const std::string& words, const std::function<void()>& call) {
  const std::string message = refusal_of(call, {});
  INFO("wanted: " << words << "\ngot: " << message);
  CHECK(message.find(words) != std::string::npos);
}

}  // namespace flopgate::attention::test
