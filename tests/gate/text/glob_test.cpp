#include "text/glob.hpp"

#include <fnmatch.h>

#include "support/catch.hpp"
#include "support/random.hpp"

using namespace flopgate;

TEST_CASE("globs agree with fnmatch") {
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    const std::string glob = random.text("ab/**?", 7);
    const std::string text = random.text("ab/*", 8);
    if (glob_matches(glob, text) != (fnmatch(glob.c_str(), text.c_str(), 0) == 0)) {
      FAIL(glob << " on " << text);
    }
  }
  CHECK(glob_matches("op[1]", "op[1]"));
}

TEST_CASE("an escaped glob matches only its text") {
  Random random(2);
  for (int i = 0; i < 5000; ++i) {
    const std::string text = random.text("a*?\\", 4);
    const std::string other = random.text("a*?\\", 4);
    REQUIRE(glob_matches(glob_escape(text), text));
    REQUIRE(glob_matches(glob_escape(text), other) == (text == other));
  }
}

TEST_CASE("a rewrite carries what each star matched") {
  CHECK(glob_rewrite("new/*/k:*", "old_*/*", "new/f32/k:8") == "old_f32/8");
  CHECK(glob_rewrite("new*", "old", "new/8") == "old");
  CHECK(!glob_rewrite("new/*", "old/*", "other"));
}
