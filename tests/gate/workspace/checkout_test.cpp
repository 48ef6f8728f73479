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
    sources.files[path] = {std::make_shared<SourceFolder>(SourceFolder{"", root})};
    const fs::path file = root / path;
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
  const TemporaryFolder records;
  KnownCopies known(records.path() / "copies", checkout.path());
  Paths present;
  for (int step = 0; step < 60; ++step) {
    const TemporaryFolder tree;
    Sources sources;
    grow_tree(random, tree.path(), "", sources);
    const Changes changes = find_changes(checkout.path(), present, sources, known);
    for (const std::string& path : changes.removed) present.erase(path);
    remove_all_but(checkout.path(), present);
    copy_sources(checkout.path(), changes.added, sources);
    copy_sources(checkout.path(), changes.modified, sources);
    present.insert(changes.added.begin(), changes.added.end());
    REQUIRE(describe_tree(checkout.path()) == describe_tree(tree.path()));
    REQUIRE(find_changes(checkout.path(), present, sources, known).modified.empty());
  }
}

namespace {

// A checkout of one file, whose source counts how often it is written out.
struct OneFile {
  OneFile() {
    write_file(folder.path() / "tree/src/a.c", "right");
    const auto count = [this](const Strings&) { ++reads; };
    sources.files["src/a.c"] = {
        std::make_shared<SourceFolder>(SourceFolder{"", folder.path() / "tree", count}), 1};
    fs::create_directory(checkout);
    update({});
  }

  // Returns the files that it had to replace.
  Strings update(const Paths& present = {"src/a.c"}, bool is_killed = false) {
    KnownCopies known(folder.path() / "copies", checkout);
    const Changes changes = find_changes(checkout, present, sources, known);
    if (is_killed) return {};
    copy_sources(checkout, changes.added, sources);
    copy_sources(checkout, changes.modified, sources);
    known.save();
    return changes.modified;
  }

  // Until the clock has ticked, and the copy is taken on trust.
  void settle() {
    for (int before = -1; before != reads; update()) before = reads;
  }

  TemporaryFolder folder;
  fs::path checkout = folder.path() / "checkout";
  Sources sources;
  int reads = 0;
};

}  // namespace

TEST_CASE("a known copy is not read again, unless its source has another version or none") {
  OneFile one;
  one.settle();
  write_file(one.folder.path() / "tree/src/a.c", "other");
  CHECK(one.update().empty());
  one.sources.files["src/a.c"].version = GENERATE(0, 2);
  CHECK(one.update() == Strings{"src/a.c"});
  CHECK(read_file(one.checkout / "src/a.c") == "other");
}

TEST_CASE("whatever is done to a known copy is noticed") {
  const std::string script =
      GENERATE("cp -p src/a.c ../old; printf wrong > src/a.c; touch -r ../old src/a.c",
               "printf wrong > b; touch -r src/a.c b; mv b src/a.c", "chmod +x src/a.c",
               "rm src/a.c", "rm src/a.c; mkdir src/a.c", "mv src ../moved; ln -s ../moved src");
  INFO(script);
  OneFile one;
  one.settle();
  REQUIRE(run({{"sh", "-ec", script}, one.checkout}).ok());
  if (GENERATE(false, true)) one.update({"src/a.c"}, true);
  CHECK(one.update() == Strings{"src/a.c"});
  CHECK(describe_tree(one.checkout) == describe_tree(one.folder.path() / "tree"));
}

TEST_CASE("a write in the very tick in which a copy was made is noticed") {
  OneFile one;
  for (int round = 0; round < 200; ++round) {
    write_file(one.checkout / "src/a.c", "wrong");
    REQUIRE(one.update() == Strings{"src/a.c"});
  }
}

TEST_CASE("damaged records vouch for nothing") {
  OneFile one;
  one.settle();
  write_file(one.folder.path() / "copies", GENERATE("", "abc", "zyxwvutsrqponmlkjihgfedcba"));
  const int reads = one.reads;
  CHECK(one.update().empty());
  CHECK(one.reads == reads + 1);
}
