#pragma once

#include "verdict/subject.hpp"

namespace flopgate {

/// The samples of one benchmark, taken one at a time. This is all that the scheduler knows of a
/// method of timing.
class Series {
 public:
  explicit Series(Subject& sampled) : subject(sampled) {}
  virtual ~Series() = default;

  /// Takes one more sample. False once no more are needed.
  virtual bool sample() = 0;

  Subject& subject;

 protected:
  /// Lets the judge see a launch that failed, in place of all that came before it.
  bool give_up(Benchmark& side, Result failed) {
    side.result = std::move(failed);
    side.result.blames_machine = true;  // since it ran before
    subject.readings.clear();
    return false;
  }
};

}  // namespace flopgate
