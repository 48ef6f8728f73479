#pragma once

#include <list>
#include <memory>
#include <set>
#include <vector>

#include "measure/survey.hpp"
#include "pipeline/clone.hpp"
#include "pipeline/scope.hpp"
#include "repo/build.hpp"
#include "repo/secrets.hpp"
#include "verdict/model_subject.hpp"
#include "verdict/report.hpp"

namespace flopgate {

/// The clone cannot give the two sides' files, which says nothing of the commits.
class CheckoutFailure : public Error {
  using Error::Error;
};

/// Both sides of the repository around the current folder: checked out, built, and each selected
/// benchmark run once. It holds the cache for as long as it lives.
class Trial {
 public:
  /// Tells `report` what is compared, and adds notes to it. Throws Error if the head cannot be
  /// read, built or listed; a base that cannot is recorded in `sides().breakages`.
  Trial(Scope scope, Report& report, Progress& progress);

  const fs::path& root() const { return root_; }
  const Scope& scope() const { return scope_; }
  const Revisions& revisions() const { return revisions_; }
  const Harnesses& harnesses() const { return harnesses_; }
  Sides& sides() { return sides_; }
  const Sides& sides() const { return sides_; }
  std::vector<Subject>& subjects() { return subjects_; }

  /// The commit that drift is measured from, checked out but not built; or null.
  Workspace* reference() const { return reference_.get(); }

  /// Throws Error if the head and another side, called `name`, run one and the same built file.
  void check_executables_differ(const Harness& other, const std::string& name,
                                Report& report) const;

  /// The selected cases of models, with their claims run.
  const std::vector<ModelSubject>& claimed_models(Progress& progress);

  /// Whether the head has this benchmark, selected or not.
  bool head_lists(const BenchmarkId& id) const { return listed_by_head_.contains(id); }

 private:
  struct Listed {
    std::vector<Benchmark> benchmarks;
    /// By suite and executable: how it failed to list them, for want of a GPU.
    std::map<std::pair<std::string, std::string>, std::string> without_device;

    void add(const Suite& suite, Harness::Listing& listing);
    void add_unlisted_of(const Listed& other, const Side& own);
  };

  void check_out(const std::optional<Event>& event, Report& report);
  void check_out_sides(Clone& clone, Report& report);
  void check_out_reference(Clone& clone, Report& report);
  std::optional<std::string> parent_of(const std::string& commit);
  std::optional<Config> earlier_config();
  void hide_credentials(const Event& event, Report& report);
  Strings select_models(Report& report);
  Listed list_head(Report& report);
  Listed list_base(BuildMode mode, Strings& causes, Progress& progress);
  void require_sound_machine(const BuildFailure& failure, Progress& progress);
  bool base_is_broken() const;
  bool stand_in(const std::string& commit, Listed& base, Progress& progress);
  void select(Listed& base, Listed& head, Strings names, Progress& progress);
  bool keep_own_shard();

  Scope scope_;
  fs::path root_;
  Cache cache_;
  Workspace base_;
  Workspace head_;
  std::unique_ptr<Workspace> reference_;
  std::list<Workspace> ancestors_;
  std::optional<Clone> clone_;
  std::optional<HiddenCredentials> credentials_;
  Harnesses harnesses_;
  Revisions revisions_;
  Strings missing_from_base_;
  Sides sides_;
  std::set<BenchmarkId> listed_by_head_;
  std::vector<Subject> subjects_;
  std::vector<ModelSubject> models_;
};

}  // namespace flopgate
