#include "workspace/commits.hpp"

#include "support/catch.hpp"

TEST_CASE("a link to a commit comes from the remote's URL, without its credentials") {
  for (const char* url : {"git@example.invalid:acme/demo.git", "https://example.invalid/acme/demo/",
                          "ssh://git@example.invalid:2222/acme/demo.git",
                          "https://user:s@cret@example.invalid/acme/demo.git?token=x"}) {
    CHECK(flopgate::commit_url_of(url) == "https://example.invalid/acme/demo/commit/");
  }
  for (const char* url : {"", "../demo", "/srv/a:b", "file:///srv/demo"}) {
    CHECK(flopgate::commit_url_of(url).empty());
  }
}
