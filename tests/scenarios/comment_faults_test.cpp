// Delivering a comment through GitHub's faults. The library is called, so that no wait takes time.
#include <ctime>

#include "forge/github/github.hpp"
#include "scenarios/support/forges/mock.hpp"
#include "support/random.hpp"

namespace {

using Outcome = flopgate::Delivery::Outcome;
using Pauses = std::vector<double>;

class Courier {
 public:
  Courier() {
    connection.pause = [this](double seconds) { pauses.push_back(seconds); };
  }

  Outcome deliver(const std::string& text, std::int64_t run = 1) {
    pauses.clear();
    return flopgate::deliver_comment(connection, flopgate::github_thread("acme/demo", 7),
                                     {.commit = kMockHead, .run = run, .markdown = text})
        .outcome;
  }

  void add_faults(int count, const std::string& json) const {
    for (int i = 0; i < count; ++i) github.add_fault(json);
  }

  MockForge github;
  Pauses pauses;
  flopgate::Connection connection = flopgate::github_connection(github.url(), kMockToken);
};

}  // namespace

TEST_CASE_METHOD(Courier, "rate limits are waited out as GitHub asks") {
  github.add_fault(R"({"on": "POST comments", "status": 429, "headers": {"Retry-After": "17"}})");
  CHECK(deliver("one") == Outcome::kCreated);
  CHECK(pauses == Pauses{17});

  add_faults(2, R"({"on": "GET user", "status": 403, "message": "a secondary rate limit"})");
  CHECK(deliver("two") == Outcome::kUpdated);
  CHECK(pauses == Pauses{60, 120});

  const auto exhaust = [&](int seconds) {
    github.add_fault(fmt::format(R"({{"on": "PATCH {{comment_id}}", "status": 403, "headers":
                                     {{"X-RateLimit-Remaining": "0", "x-ratelimit-reset": "{}"}}}})",
                                 std::time(nullptr) + seconds));
  };
  exhaust(500);
  CHECK(deliver("three") == Outcome::kUpdated);
  REQUIRE(pauses.size() == 1);
  CHECK(pauses[0] == Approx(400).margin(101));

  exhaust(3600);
  CHECK_THROWS_WITH(deliver("four"), has("waits 600 s in all"));
  CHECK(pauses.empty());
  CHECK_THAT(github.only_body(), has("three"));
}

TEST_CASE_METHOD(Courier, "a server that stays down, or redirects in a circle, is given up on") {
  add_faults(6, R"({"on": "GET comments", "status": 502, "text": "<html>Bad gateway"})");
  CHECK_THROWS_WITH(deliver("one"), has("502; gave up after 6 tries"));
  CHECK(pauses == Pauses{1, 2, 4, 8, 16});

  add_faults(6, R"({"on": "GET user", "status": 307, "headers": {"Location": "/user"}})");
  CHECK_THROWS_WITH(deliver("one"), has("redirects more than 5 times"));

  github.add_fault(R"({"on": "GET comments", "status": 200, "text": "<html>Sign in"})");
  CHECK_THROWS_WITH(deliver("one"), has("is GITHUB_API_URL right?"));

  github.add_fault(R"({"on": "POST comments", "status": 200, "text": "[]"})");
  CHECK_THROWS_WITH(deliver("one"), has("expected 201"));
  CHECK(github.bodies().empty());
}

TEST_CASE_METHOD(Courier, "a post that times out is looked for before it is repeated") {
  SECTION("it arrived") {
    connection.time_limit = 1.5;
    github.add_fault(R"({"on": "POST comments", "done": true, "stall": 30, "drop": true})");
    CHECK(deliver("one") == Outcome::kCreated);
    CHECK(github.requests("POST") == 1);
  }
  SECTION("it arrived, and the list lags") {
    github.add_fault(R"({"on": "POST comments", "done": true, "status": 504})");
    github.add_fault(R"({"on": "GET comments", "skip": 1, "status": 200, "text": "[]"})");
    add_faults(2, R"({"on": "GET comments", "status": 200, "text": "[]"})");
    CHECK(deliver("one") == Outcome::kCreated);
    CHECK(github.requests("POST") == 1);
  }
  SECTION("it did not") {
    github.add_fault(R"({"on": "POST comments", "drop": true})");
    CHECK(deliver("one") == Outcome::kCreated);
    CHECK(pauses == Pauses{1, 2, 2, 2, 2, 2});
  }
  CHECK_THAT(github.only_body(), has("one"));
}

TEST_CASE_METHOD(Courier, "what others do meanwhile is seen before the next write") {
  SECTION("the comment is deleted") {
    deliver("one");
    github.add_fault(
        R"({"on": "PATCH {comment_id}", "set": {"comments": [{"id": 9000000000, "pull": 8}]}})");
    CHECK(deliver("two") == Outcome::kCreated);
    CHECK_THAT(github.bodies().back(), has("two"));
  }
  SECTION("a push comes during a wait") {
    deliver("one");
    github.add_fault(R"({"on": "PATCH {comment_id}", "status": 429})");
    connection.pause = [&](double) { github.set_pull(7, std::string(40, 'b')); };
    CHECK(deliver("two") == Outcome::kOutdated);
    CHECK_THAT(github.only_body(), has("one"));
  }
  SECTION("a later run posts at the same moment") {
    deliver("later", 2);
    Json::Value fault = parse_json(R"({"on": "POST comments"})");
    fault["set"]["comments"] = github.get("comments");
    github.set("comments", Json::arrayValue);
    github.append("faults", fault);
    CHECK(deliver("earlier", 1) == Outcome::kOutdated);
    CHECK_THAT(github.only_body(), has("later"));
  }
}

TEST_CASE_METHOD(Courier, "any few passing faults leave one comment, with the latest text") {
  const Strings calls = {"GET user", "GET comments", "GET {pull_number}", "POST comments",
                         "PATCH {comment_id}"};
  const Strings faults = {R"("drop": true)",
                          R"("status": 500)",
                          R"("status": 503, "text": "<p>")",
                          R"("drop": true, "done": true)",
                          R"("status": 502, "done": true)",
                          R"("status": 403, "headers": {"retry-after": "3"})"};
  Random random(5);
  const auto pick = [&](const Strings& from) {
    return from[random.between(0, static_cast<int>(from.size()) - 1)];
  };
  for (int run = 1; run <= 30; ++run) {
    if (random.chance(0.5)) github.set("comments", Json::arrayValue);
    github.set("faults", Json::arrayValue);
    for (int i = 0; i < 4; ++i) {
      const std::string call = pick(calls);
      github.add_fault(fmt::format(R"({{"on": "{}", {}}})", call, pick(faults)));
    }
    INFO(github.get("faults"));
    const std::string text = fmt::format("report {}.", run);
    deliver(text, run);
    CHECK_THAT(github.only_body(), has(text));
  }
  CHECK(github.requests("DELETE") == 0);  // so none was posted twice and tidied away
}
