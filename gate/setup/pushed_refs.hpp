// What git, or pre-commit on its behalf, tells a pre-push hook.
#pragma once

#include <istream>
#include <string>
#include <vector>

#include "system/environment.hpp"

namespace flopgate {

struct PushedRef {
  std::string name;    ///< On the remote: "refs/heads/main".
  std::string after;   ///< A revision; empty for a deletion.
  std::string before;  ///< Empty for a new ref. This clone may lack it.
};

/// Git's lines. Throws Error for any other, and past 10,000.
std::vector<PushedRef> read_pushed_refs(std::istream& input);

/// The one ref that pre-commit passes on. Where it was run by hand, HEAD as a new branch.
PushedRef pre_commit_ref(const Environment& variables);

}  // namespace flopgate
