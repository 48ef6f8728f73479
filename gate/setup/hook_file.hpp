// The pre-push hook on disk. Nothing here changes a hook that flopgate did not write as it stands.
#pragma once

#include <string>

#include "os/files.hpp"
#include "text/strings.hpp"

namespace flopgate {

/// A hook that runs `program hook run` with these options.
std::string hook_script(const fs::path& program, const Strings& options);

/// Writes it, and says what was done. Throws Error if another hook is in the way, or if other
/// repositories share the folder.
std::string install_hook(const fs::path& root, const fs::path& program, const Strings& options);

/// Removes it, and says what was done. Throws Error if the hook there is another.
std::string uninstall_hook(const fs::path& root);

}  // namespace flopgate
