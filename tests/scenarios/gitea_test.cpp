// Gitea and Forgejo. The scenario itself is support/forges/gitea_test.py.
#include <unistd.h>

#include "scenarios/support/forges/act.hpp"

TEST_CASE("on a real Gitea, the pipelines that init writes record, judge, join and comment") {
  if (!can_run("gitea") || !ActRepository::can_run()) return;
  const Project project;
  flopgate::Command command{{"unshare", "-n"}, project.root, project.environment};
  if (geteuid() != 0) flopgate::append(command.arguments, {"--map-current-user", "--keep-caps"});
  flopgate::append(command.arguments, {"python3", "-B", kMockFiles / "gitea_test.py", FLOPGATE,
                                       SCRIPTED_BENCH, project.root.parent_path()});
  const flopgate::Finished finished = flopgate::run(command);
  INFO(finished.err);
  CHECK_THAT(finished.out, has("all is as expected"));
}
