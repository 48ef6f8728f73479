#pragma once

#include <string>

namespace flopgate {

/// The samples of one benchmark, taken one at a time. This is all that the scheduler knows of a
/// method of timing.
class Series {
 public:
  virtual ~Series() = default;

  /// Takes one more sample and updates its subject's readings. False once no more are needed.
  virtual bool sample() = 0;

  virtual const std::string& name() const = 0;
};

}  // namespace flopgate
