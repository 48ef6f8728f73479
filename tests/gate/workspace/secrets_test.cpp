#include "workspace/secrets.hpp"

#include "support/catch.hpp"

using namespace flopgate;

TEST_CASE("a language model's settings are no secrets, and whatever may be one is") {
  for (const auto& [name, value] : Environment{{"MAX_TOKEN_LEN", "128"},
                                               {"EOS_TOKEN_ID", "2"},
                                               {"STOP_TOKEN_IDS", "[128001, 128008, 128009]"},
                                               {"pad_token", "<pad>"},
                                               {"TOKEN_BUDGET", "4096"},
                                               {"TOKENIZERS_PARALLELISM", "false"}}) {
    INFO(name);
    CHECK(!is_secret(name, value));
  }
  for (const auto& [name, value] : Environment{{"DEPLOY_TOKEN", "12345"},
                                               {"VAULT_TOKEN_ID", "s.abc"},
                                               {"SLACK_TOKEN_PROD", "x"},
                                               {"NEW_TOKEN", std::string(40, 'a')},
                                               {"EOS_TOKEN_SECRET", "2"}}) {
    INFO(name);
    CHECK(is_secret(name, value));
  }
}
