#include "repo/guest_environment.hpp"

#include "repo/git.hpp"
#include "text/glob.hpp"

namespace flopgate {

bool names_a_secret(std::string_view variable) {
  return any_glob_matches(
      {"*token", "*token_*", "*secret*", "*password*", "*_pat", "*api_key*", "*access_key*",
       "*private_key*", "actions_*", "git_config_value_*", "git_config_parameters"},
      lower_case(variable));
}

Environment guest_environment() {
  Strings withheld = {"git_config_count", "git_config_key_*"};
  if (environment_value("GITHUB_ACTIONS")) {
    withheld.insert(withheld.end(), {"input_*", "github_env", "github_output", "github_path",
                                     "github_state", "github_step_summary"});
  }
  // By name, as a project's own variables often start with BENCHMARK_ too.
  for (const std::string flag :
       {"list_tests", "filter", "min_time", "min_warmup_time", "repetitions", "dry_run",
        "enable_random_interleaving", "report_aggregates_only", "display_aggregates_only", "format",
        "out", "out_format", "color", "counters_tabular", "perf_counters", "context",
        "time_unit"}) {
    withheld.push_back("benchmark_" + flag);
  }
  Environment environment = environment_without_git();
  std::erase_if(environment, [&](const auto& variable) {
    return names_a_secret(variable.first) || any_glob_matches(withheld, lower_case(variable.first));
  });
  return environment;
}

}  // namespace flopgate
