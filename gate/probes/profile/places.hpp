// Turns the tracer's frames into places: in the repository's terms, and compared with the other
// side's code.
#pragma once

#include <set>

#include "probes/trace/trace.hpp"

namespace flopgate {

/// It remembers the files that it has read, which must not change while it lives.
class Places {
 public:
  /// One for each frame. Without `other`, nothing counts as changed.
  std::vector<CodePlace> of(const std::vector<trace::CallFrame>& frames, const Benchmark& side,
                            const Benchmark* other);

 private:
  using Edits = std::map<std::string, Edit>;

  Edit edit_of_native(const trace::CallFrame& frame, const Program& own, const Program& other);
  Edit edit_of_python(const trace::CallFrame& frame, const Program& own, const Program& other);
  void choose_line(const trace::CallFrame& frame, const Program& own, const Program& other,
                   CodePlace& place);
  const std::string& in_repository(const std::string& file, const Program& own,
                                   const Program& other);
  const Strings& lines_of(const Program& program, const std::string& file);

  std::map<std::set<fs::path>, Edits> edits_;  ///< Of each pair of programs or libraries.
  std::map<std::pair<const Program*, std::string>, std::string> paths_;
  std::map<fs::path, Strings> sources_;
};

/// Adds up the stacks of several launches.
class ProfileSum {
 public:
  /// The stacks' places are in `places`, and their amounts are multiplied by `factor`.
  void add(const std::vector<CodePlace>& places, const std::vector<CallStack>& stacks,
           double factor);

  /// Without the stacks that come to nothing.
  CallProfile profile() const;

 private:
  std::map<CodePlace, int> numbers_;
  std::map<std::pair<std::vector<int>, Activity>, double> amounts_;
};

}  // namespace flopgate
