#pragma once

#include <memory>
#include <optional>
#include <string>

#include "system/files.hpp"
#include "text/strings.hpp"

namespace flopgate {

/// The commit graph of a repository. Ids are full and hexadecimal.
class Commits {
 public:
  /// Reads through libgit2, or through the git program where libgit2 cannot: in shallow, SHA-256,
  /// reftable and some partial clones.
  static std::unique_ptr<Commits> open(const fs::path& root);

  virtual ~Commits() = default;

  /// The commit that a revision names, if the repository has it.
  virtual std::optional<std::string> resolve(const std::string& revision) const = 0;

  /// Nothing if the two have no common ancestor in this repository.
  virtual std::optional<std::string> merge_base(const std::string& a,
                                                const std::string& b) const = 0;

  /// As the commit itself records them, even where a shallow clone lacks them.
  Strings parents(const std::string& commit) const;
  std::optional<std::string> first_parent(const std::string& commit) const;

 private:
  virtual std::string raw_header(const std::string& commit) const = 0;
};

}  // namespace flopgate
