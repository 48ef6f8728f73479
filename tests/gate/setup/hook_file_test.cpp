
#include <sstream>

#include "setup/hook.hpp"
#include "support/catch.hpp"

using namespace flopgate;

// Later versions must still know this text for their own.
TEST_CASE("the hook's format 1 keeps its bytes") {
  CHECK(hook_script("/my bin/flopgate", {"--filter=a*"}) == R"(#!/bin/sh
# flopgate's pre-push hook, format 1. `flopgate hook uninstall` removes it.
flopgate='/my bin/flopgate'
[ -x "$flopgate" ] || flopgate=$(command -v flopgate) || {
  echo "pre-push: flopgate is not installed; to push unchecked: git push --no-verify" >&2
  exit 2
}
exec "$flopgate" hook run '--filter=a*' -- "$@"
)");
  CHECK_THROWS_WITH(hook_script("/bin/flopgate", {"a\nb"}), has("line break"));
}

TEST_CASE("git's lines are read from the right, and anything else is refused") {
  const auto read = [](const std::string& text) {
    std::istringstream input(text);
    return read_pushed_refs(input);
  };
  const std::string id(64, 'a');
  const std::string zeros(64, '0');
  const std::string line = "main@{2 days ago} " + id + " refs/heads/x " + zeros + "\r\n";
  const auto refs = read("\n" + line + "(delete) " + zeros + " refs/heads/y " + id);
  REQUIRE(refs.size() == 2);
  CHECK(Strings{refs[0].name, refs[0].after, refs[0].before} == Strings{"refs/heads/x", id, ""});
  CHECK(Strings{refs[1].name, refs[1].after, refs[1].before} == Strings{"refs/heads/y", "", id});
  CHECK_THROWS_WITH(read("main --all refs/heads/x " + id), has("expected LOCAL_REF"));
  CHECK_THROWS_WITH(read("main"), has("expected LOCAL_REF"));
  CHECK_THROWS_WITH(read(join(Strings(10'001, line), "")), has("up to 10000 refs"));
}
