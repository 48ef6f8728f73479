#pragma once

#include "config/baselines.hpp"
#include "workspace/cache.hpp"
#include "workspace/checkout.hpp"

namespace flopgate {

/// One side's checkout and build folder in the cache. All its state is in those folders.
class Workspace {
 public:
  /// Its folder has the first four letters of `side`, so that all sides' paths and environments are
  /// equally long.
  Workspace(const Cache& cache, const std::string& side, fs::path repository,
            Environment environment);

  const std::string& side() const { return side_; }
  const fs::path& folder() const { return folder_; }
  fs::path checkout() const { return folder_ / "source"; }
  fs::path build_folder() const { return folder_ / "build"; }
  fs::path log() const { return cache_->folder() / (side_ + ".log"); }
  const Cache& cache() const { return *cache_; }

  /// {build}, {source}, {repo} and {shared}.
  const Placeholders& placeholders() const { return placeholders_; }

  /// Makes the checkout equal to the sources, and notes what that means for the next build.
  void update(const Sources& sources, const std::optional<std::string>& commit) const;

  /// The environment for the commit's own code: the one that it was given, and then `settings`.
  Environment environment(const std::map<std::string, std::string>& settings) const;

  /// Anywhere in the build folder or the checkout.
  bool has_file_named(const std::string& name) const;

  /// What the last finished build depended on, if it may be built upon. Asking forgets it, so a
  /// build that is cut short is never trusted.
  std::optional<std::string> take_recipe() const;

  /// Whether the checkout changed since that build.
  bool was_edited() const;

  void record_build(const std::string& recipe) const;

  /// Changes whenever a file in the build folder does, or `with_checkout` one that a build or a
  /// benchmark left among the sources.
  std::string stamp_of_outputs(bool with_checkout) const;

  /// Removes what builds and benchmarks left in the checkout.
  void clean_checkout() const;

  /// Removes all that any build made.
  void clean() const;

 private:
  Paths present() const;

  const Cache* cache_;
  std::string side_;
  fs::path repository_;
  fs::path folder_;
  Placeholders placeholders_;
  Environment environment_;
};

/// The files of baselines/ in the tree at `root`.
BaselineTexts baseline_texts(const fs::path& root);

/// parse_baselines() for those.
Baselines read_baselines(const fs::path& root,
                         std::map<std::string, std::string>* damage = nullptr);

/// Replaces or deletes each file, atomically, and returns their paths.
Strings write_baselines(const fs::path& root, const BaselineChanges& changes);

}  // namespace flopgate
