#pragma once

#include <string>
#include <vector>

#include "repo/revisions.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"
#include "verdict/report.hpp"

namespace flopgate {

/// So many of a broken base's ancestors are tried in its place.
inline constexpr std::size_t kMostStandIns = 10;

/// What to put on trial.
struct Scope {
  RevisionRequest revisions;
  Strings suites;                 ///< Globs; none means all.
  Strings filters;                ///< Globs on benchmark names; none means all.
  std::vector<fs::path> outputs;  ///< Files of ours that are no part of the working tree.
  std::optional<Shard> shard;
  std::optional<Config> spare_config;  ///< Serves a head that has none.
  bool drift = false;                  ///< Whether to check out the reference too.

  bool stand_ins = true;  ///< Whether ancestors stand in for a broken base.

  bool has_suite(const std::string& suite) const;
  bool has_name(const std::string& name) const;

  /// Each --suite and --filter with its glob, as a shell would take it.
  Strings selection() const;

  /// Whether what is no benchmark, such as a model, is judged here: the last shard is the lightest.
  bool has_unsharded_work() const { return !shard || shard->index == shard->count; }
};

class NoMatch : public Error {
  using Error::Error;
};

/// Throws NoMatch, with the nearest name, if one of an option's globs matches none of the names.
void require_matches(const std::string& option, const Strings& globs, const Strings& names);

}  // namespace flopgate
