// The permissions to be slower that a line of commits added to baselines/.
#pragma once

#include "config/baselines.hpp"
#include "workspace/git.hpp"

namespace flopgate {

class Permissions {
 public:
  /// The commits that may have caused a slowdown, as places in the line.
  struct Suspects {
    std::size_t first;
    std::size_t last;
  };

  /// `line` is oldest first. It reads only what those slowdowns need, and leaves out what it
  /// cannot.
  Permissions(const Git& git, const Strings& line, const std::vector<Suspects>& slowdowns);

  /// As "allowed 30%: REASON"; empty if nothing was. A commit of its own may have accepted it soon
  /// after, but before `next`, the benchmark's next slowdown.
  std::string reason_for(const Strings& names, const Suspects& suspects,
                         std::size_t next = SIZE_MAX) const;

 private:
  std::map<std::string, std::size_t> places_;
  std::map<std::size_t, std::map<Allowance, std::string>> added_;
};

}  // namespace flopgate
