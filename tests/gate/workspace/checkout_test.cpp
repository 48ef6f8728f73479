#include "workspace/checkout.hpp"

#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/temporary_folder.hpp"

using namespace flopgate;

namespace {

// Each of a few names is absent, a file, a program, a link or a folder of the same.
void grow_tree(Random& random, const fs::path& root, const std::string& prefix, Sources& sources) {
  for (const std::string name : {"a", "a.b", "b"}) {
    const std::string path = prefix + name;
    const int kind = random.between(0, prefix.size() < 3 ? 4 : 3);
    if (kind == 4) grow_tree(random, root, path + "/", sources);
    if (kind == 0 || kind == 4) continue;
    const fs::path& file = sources.files[path] = root / path;
    write_file(file, random.text("xy", 1));
    if (kind == 2) fs::permissions(file, fs::perms::owner_exec, fs::perm_options::add);
    if (kind == 3 && fs::remove(file)) fs::create_symlink(random.chance(0.5) ? "b" : "..", file);
  }
}

std::string describe_tree(const fs::path& folder) {
  return run({{"sh", "-c", "(find . ! -type d -printf '%p %m %l\n'; grep -r '' .) | sort"}, folder})
      .out;
}

}  // namespace

TEST_CASE("a checkout equals its sources after any series of updates") {
  Random random(8);
  const TemporaryFolder checkout;
  Paths present;
  for (int step = 0; step < 60; ++step) {
    const TemporaryFolder tree;
    Sources sources;
    grow_tree(random, tree.path(), "", sources);
    const Changes changes = find_changes(checkout.path(), present, sources);
    for (const std::string& path : changes.removed) present.erase(path);
    remove_all_but(checkout.path(), present);
    copy_sources(checkout.path(), changes.added, sources);
    copy_sources(checkout.path(), changes.modified, sources);
    present.insert(changes.added.begin(), changes.added.end());
    REQUIRE(describe_tree(checkout.path()) == describe_tree(tree.path()));
    REQUIRE(find_changes(checkout.path(), present, sources).modified.empty());
  }
}
