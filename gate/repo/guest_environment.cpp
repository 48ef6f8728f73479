#include "repo/guest_environment.hpp"

#include "repo/git.hpp"
#include "text/glob.hpp"

#include <algorithm>

namespace flopgate {

namespace {

const Strings kRunnerSecrets = {"actions_*", "git_config_value_*", "git_config_parameters"};

// Both the name and the value must look so: VAULT_TOKEN_ID is a secret, and so is a long value.
bool is_model_setting(const std::string& name, std::string_view value) {
  constexpr std::size_t kLongestToken = 19;
  const bool is_numbers = value.find_first_not_of("0123456789.,-[] ") == std::string_view::npos;
  const Strings words = split(name, '_');
  const auto token = std::ranges::find(words, "token");
  const auto is_among = [](const std::string& word, std::string_view list) {
    return contains(list, " " + word + " ");
  };
  if (token == words.end()) return false;
  const bool is_special =
      token != words.begin() &&
      is_among(token[-1],
               " max min num per first last next new bos eos eot eod pad unk sep cls mask start "
               "end stop special image video audio vision ");
  const bool is_quantity =
      token + 1 != words.end() &&
      is_among(token[1],
               " id ids index len length count limit size budget dim dims batch chunk rate ratio "
               "drop dropout type ");
  return (is_special && (is_numbers || value.size() <= kLongestToken)) ||
         (is_quantity && is_numbers && value.size() <= kLongestToken);
}

}  // namespace

bool is_secret(std::string_view variable, std::string_view value) {
  const std::string name = lower_case(variable);
  return any_glob_matches(
             {"*secret*", "*password*", "*_pat", "*api_key*", "*access_key*", "*private_key*"},
             name) ||
         any_glob_matches(kRunnerSecrets, name) ||
         (any_glob_matches({"*token", "*token_*"}, name) && !is_model_setting(name, value));
}

Strings withheld_secrets() {
  Strings names;
  for (const auto& [name, value] : current_environment()) {
    if (is_secret(name, value) && !any_glob_matches(kRunnerSecrets, lower_case(name))) {
      names.push_back(name);
    }
  }
  return names;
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
    return is_secret(variable.first, variable.second) ||
           any_glob_matches(withheld, lower_case(variable.first));
  });
  return environment;
}

}  // namespace flopgate
