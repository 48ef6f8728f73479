#pragma once

#include <stdexcept>
#include <string>

#include "support/catch.hpp"

namespace flopgate::attention::test {

/// Checks that `call` throws std::invalid_argument with `words` in its message.
template <typename Call>
void check_refusal(const std::string& words, const Call& call) {
  std::string message = "nothing was thrown";
  try {
    call();
  } catch (const std::invalid_argument& error) {
    message = error.what();
  }
  INFO("wanted: " << words << "\ngot: " << message);
  CHECK(message.find(words) != std::string::npos);
}

}  // namespace flopgate::attention::test
