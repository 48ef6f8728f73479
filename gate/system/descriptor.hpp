#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string_view>

#include "system/files.hpp"
#include "text/error.hpp"

namespace flopgate {

/// Owns an open file descriptor.
class Descriptor {
 public:
  /// Takes the result of a call such as open(); throws Error about `what` if that failed.
  Descriptor(int descriptor, std::string_view what) : descriptor_(descriptor) {
    if (descriptor < 0) fail_to("open", what);
  }
  ~Descriptor() { close(descriptor_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

}  // namespace flopgate
