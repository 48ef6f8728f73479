// The files that make up a commit or the working tree, submodules included.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "repo/git.hpp"

namespace flopgate {

struct Sources {
  /// Where each file, by its path in the repository, can be copied from.
  std::map<std::string, fs::path> files;
  /// Submodules left empty, because this clone lacks them or their commit.
  Strings missing_submodules;
};

/// Reads a repository without changing anything in it.
class SourceReader {
 public:
  /// `not_sources` are our own outputs, which may lie in the working tree. `stage` is a folder for
  /// the files of commits; what a call returns is valid until the next.
  SourceReader(fs::path root, const std::vector<fs::path>& not_sources, fs::path stage);

  /// How the working tree differs from HEAD, as lines of `git status --porcelain`.
  Strings changes() const;

  /// Tracked and untracked files as they are on disk, but not ignored ones.
  Sources working_tree();

  Sources commit(const std::string& id);

 private:
  struct Store;

  Store store_of(const fs::path& folder) const;
  void add_working_tree(const std::string& prefix, Sources& sources);
  void add_commit(const Store& store, const std::string& id, const std::string& prefix,
                  Sources& sources);
  void add_submodule(const Store& parent, const fs::path& parent_files, const std::string& prefix,
                     const std::string& path, const std::string& id, Sources& sources);

  fs::path root_;
  Strings exclusions_;
  fs::path stage_;
  int staged_ = 0;
};

}  // namespace flopgate
