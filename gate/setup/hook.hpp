// The pre-push hook on disk. Nothing here changes a hook that flopgate did not write as it stands.
#pragma once

#include <istream>

#include "os/environment.hpp"
#include "text/strings.hpp"

namespace flopgate {

/// A hook that runs `program hook run` with these options.
std::string hook_script(const fs::path& program, const Strings& options);

/// Writes it, and says what was done. Throws Error if another hook is in the way, or if other
/// repositories share the folder.
std::string install_hook(const fs::path& root, const fs::path& program, const Strings& options);

/// Removes it, and says what was done. Throws Error if the hook there is another.
std::string uninstall_hook(const fs::path& root);

// What git, or pre-commit on its behalf, tells a pre-push hook.

struct PushedRef {
  std::string name;    ///< On the remote: "refs/heads/main".
  std::string after;   ///< A revision; empty for a deletion.
  std::string before;  ///< Empty for a new ref. This clone may lack it.
};

/// Git's lines. Throws Error for any other, and past 10,000.
std::vector<PushedRef> read_pushed_refs(std::istream& input);

/// The one ref that pre-commit passes on. Where it was run by hand, HEAD as a new branch.
PushedRef pre_commit_ref(const Environment& variables);

struct PushCheck {
  std::string ref;
  std::string base;  ///< Both are short ids.
  std::string head;
  std::string base_is;  ///< Why that commit, as a phrase.
};

struct PushPlan {
  std::vector<PushCheck> checks;  ///< Each pair of commits once.
  Strings skipped;                ///< Each with its ref and the reason.
};

/// The checks that CI would make of these refs: the default branch against what the remote had, and
/// any other against its fork point. `bases` are globs on more branches that count as the default
/// one does, or other revisions to fork from.
PushPlan plan_push(const fs::path& root, const std::vector<PushedRef>& refs, const Strings& bases);

/// Those of `bases` that name nothing in this clone.
Strings unknown_bases(const fs::path& root, const Strings& bases);

}  // namespace flopgate
