// The files that make up a commit or the working tree, submodules included.
#pragma once

#include "workspace/git.hpp"

namespace flopgate {

struct Sources {
  /// Where each file, by its path in the repository, can be copied from.
  std::map<std::string, fs::path> files;
  /// Submodules left empty, because this clone lacks them or their commit.
  Strings missing_submodules;
};

/// Reads a repository without changing its files, index or branches.
class SourceReader {
 public:
  /// `not_sources` are our own outputs, which may lie in the working tree. `stage` is a folder for
  /// the files of commits; what a call returns is valid until the next. With
  /// `access`, the environment in which git may fetch, it fetches submodules' missing commits.
  SourceReader(fs::path root, const std::vector<fs::path>& not_sources, fs::path stage,
               std::optional<Environment> access = std::nullopt);

  /// How the working tree differs from HEAD, as lines of `git status --porcelain`.
  Strings changes() const;

  /// Tracked and untracked files as they are on disk, but not ignored ones.
  Sources working_tree();

  Sources commit(const std::string& id);

  /// From now on, with `access`, a submodule that was never initialised is fetched too, unless it
  /// has one of these paths.
  void clone_submodules_except(Strings paths) { left_empty_ = std::move(paths); }

 private:
  struct Store;

  Git git_in(const fs::path& git_dir, const fs::path& files) const;
  Store store_of(const fs::path& folder) const;
  void add_working_tree(const std::string& prefix, Sources& sources);
  void add_commit(const Store& store, const std::string& id, const std::string& prefix,
                  Sources& sources);
  void add_submodule(const Store& parent, const fs::path& parent_files, const std::string& prefix,
                     const std::string& path, const std::string& id, Sources& sources);

  void clone_submodule(const Store& parent, const fs::path& parent_files, const std::string& name,
                       const std::string& id, const fs::path& git_dir) const;

  fs::path root_;
  Strings exclusions_;
  fs::path stage_;
  std::optional<Environment> access_;
  std::optional<Strings> left_empty_;
  int staged_ = 0;
};

}  // namespace flopgate
