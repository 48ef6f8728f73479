// The files that make up a commit or the working tree, submodules included.
#pragma once

#include "workspace/git.hpp"

namespace flopgate {

/// A folder that files can be copied from: a working tree, or one for the files of a commit.
struct SourceFolder {
  std::string prefix;  ///< Its place in the repository: empty, or with a final slash.
  fs::path path;
  /// Puts these files there, by their paths from it. Empty where all are there already.
  std::function<void(const Strings&)> write_out;
};

struct SourceFile {
  std::shared_ptr<const SourceFolder> folder;
  /// While it stays the same, so do the content and the mode. Zero promises nothing.
  std::uint64_t version = 0;
};

struct Sources {
  std::map<std::string, SourceFile> files;  ///< By their paths in the repository.
  /// Submodules left empty, because this clone lacks them or their commit.
  Strings missing_submodules;

  /// A commit's files are written only when they are asked for. That may fetch them.
  void write_out(const Strings& paths) const;
  void write_out_all() const;

  /// Where a file that has been written out can be copied from.
  fs::path place_of(const std::string& path) const;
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
  /// A git directory, and the directories below whose modules/ its submodules may be kept.
  struct Store {
    fs::path git_dir;
    std::vector<fs::path> module_homes;
  };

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
