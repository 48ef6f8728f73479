#include "config/baselines.hpp"

#include "support/catch.hpp"
#include "support/random.hpp"
#include "support/temporary_folder.hpp"
#include "workspace/git.hpp"
#include "workspace/workspace.hpp"

using namespace flopgate;

// Users have these bytes in their repositories: every later version must read them.
TEST_CASE("format 1 is read whole and written back byte for byte") {
  const std::string header = "# Written by `flopgate accept`.\nformat = 1\n";
  const std::string id = "suite = \"s\"\nexecutable = \"bin/b\"\nname = \"op/\\\"é\\\"\"\n";
  const std::string counts = "attention = \"1\"\nweights = \"2\"\ntotal = \"3\"\n";
  const std::map<std::string, std::string> files = {
      {"baselines/benchmarks.toml",
       header + "\n[[benchmark]]\n" + id + "\n[[benchmark]]\n" + id +
           "occurrence = 2\nflops = \"36893488147419103233\"\nclaimed_flops = \"0\"\n"},
      {"baselines/accepted.toml",
       header +
           "\n[[slower]]\nmatch = \"op/*\"\nby = \"12.5%\"\nreason = \"why\"\nbase = \"ab\"\n" +
           "\n[[removed]]\n" + id + "base = \"ab\"\n\n[[removed]]\n" + id +
           "metric = \"flops\"\nbase = \"ab\"\n\n[[risen]]\n" + id +
           "metric = \"instructions\"\nfrom = \"0\"\nto = \"12345678901\"\nbase = \"ab\"\n"},
      {"baselines/models.toml", header + "\n[[model]]\nname = \"m\"\nseq = \"9\"\n" + counts +
                                    "\n[[model]]\nname = \"m\"\nseq = \"10\"\n" + counts +
                                    "claimed = [\"attention\", \"total\"]\n"},
      {"baselines/reference.toml", header + "commit = \"" + std::string(40, 'a') + "\"\n"},
      {"baselines/timings.toml",
       header + "\n[[machine]]\nfingerprint = \"cpu\"\n\n[[machine.timing]]\n" + id +
           "median = 1520.5\nlow = 1500\nhigh = 1.6e+10\n\n[[machine.timing]]\n" + id +
           "counter = \"speed\"\nmedian = 2\nlow = 1\nhigh = 3\n"}};
  const TemporaryFolder stored;
  for (const auto& [name, text] : files) write_file(stored.path() / name, text);

  const Baselines baselines = read_baselines(stored.path());
  CHECK(baselines.find({"s", "bin/b", "op/\"é\"", 2})->at(Metric::kFlops).digits() ==
        "36893488147419103233");
  CHECK(baselines.allowances.begin()->first.by == 0.125);

  const BaselineChanges written = changed_files(baselines, {});
  CHECK(written.size() == files.size());
  for (const auto& [name, text] : written) {
    CHECK(text ==
          files.at(name.starts_with("baselines/accepted/") ? "baselines/accepted.toml" : name));
  }
  CHECK(changed_files(baselines, files).empty());
}

TEST_CASE("damaged baselines are refused with the line") {
  const std::string entry = "[[benchmark]]\nsuite = 's'\nexecutable = 'b'\nname = 'op'\n";
  const std::vector<std::array<std::string, 3>> cases = {
      {"benchmarks", entry, "format: this key is missing"},
      {"benchmarks", "format = 1\n" + entry + entry, ":9: name: this benchmark is listed twice"},
      {"benchmarks", "format = 1\n" + entry + "flops = '1,000'", ":6: flops: expected a whole"},
      {"models", "format = 1\n[[model]]\nname = 'm'\nseq = 8",
       ":2: attention: this key is missing"},
      {"reference", "format = 1\ncommit = 'v1.0'", ":2: commit: expected a full commit id"},
      {"reference", "format = 1\n<<<<<<< HEAD\n", ":2: this is a merge conflict; keep"},
      {"accepted/one", "format = 2", "upgrade"},
      {"accepted", "format = 1\n[[slower]]\nmatch = '*'\nby = '9%'", "reason: permission"}};
  for (const auto& bad : cases) {
    const TemporaryFolder folder;
    write_file(folder.path() / "baselines" / (bad[0] + ".toml"), bad[1]);
    CHECK_THROWS_WITH(read_baselines(folder.path()), has(bad[2]));
  }
}

namespace {

// Adds, changes or deletes everything about the benchmark of this number.
void edit_entry(Baselines& baselines, int number, int way) {
  const BenchmarkId id{"s", "b", "op/" + std::to_string(number)};
  const ModelCase model{"m", std::to_string(number)};
  if (way == 0) {
    baselines.benchmarks->erase(id);
    baselines.models->erase(model);
    baselines.timings["cpu"].erase({id, ""});
    return;
  }
  (*baselines.benchmarks)[id] = way == 1 ? Counts{} : Counts{{Metric::kFlops, Count(way)}};
  for (const Component part : kComponents) (*baselines.models)[model].flops[part] = Count(way);
  baselines.timings["cpu"][{id, ""}] = {1.0 * way, 1, 9};
  baselines.allowances[{id.name, "", 0.5, std::to_string(way)}] = "why";
}

void accept_into(const fs::path& root, const Baselines& baselines) {
  write_baselines(root, changed_files(baselines, baseline_texts(root)));
}

}  // namespace

TEST_CASE("git merges any two changes to different entries, and loses neither") {
  Random random(6);
  const TemporaryFolder folder;
  const Git git{folder.path(), {{"GIT_CONFIG_GLOBAL", "/dev/null"}, {"GIT_CONFIG_NOSYSTEM", "1"}}};
  git.output({"init", "-q", "-b", "main"});
  git.output({"config", "user.name", "test"});
  git.output({"config", "user.email", "test@example.invalid"});
  const auto commit = [&](const Baselines& baselines) {
    accept_into(git.folder, baselines);
    git.output({"add", "-A"});
    git.output({"commit", "-q", "--allow-empty", "-m", "change"});
  };
  Baselines merged;
  merged.benchmarks.emplace();
  merged.models.emplace();
  for (int number = 10; number < 30; number += 1 + number % 2) edit_entry(merged, number, 2);
  commit(merged);
  for (int round = 0; round < 25; ++round) {
    std::array<Baselines, 2> sides = {merged, merged};
    for (int number = 10; number < 30; ++number) {
      const int way = random.between(0, 3);
      if (random.chance(0.6)) continue;
      edit_entry(sides.at(random.between(0, 1)), number, way);
      edit_entry(merged, number, way);
    }
    git.output({"checkout", "-q", "-B", "other"});
    commit(sides[0]);
    git.output({"checkout", "-q", "main"});
    commit(sides[1]);
    INFO(round);
    git.output({"merge", "-q", "-m", "both", "other"});
    const Baselines read = read_baselines(git.folder);
    REQUIRE((read.benchmarks == merged.benchmarks && read.models == merged.models &&
             read.timings == merged.timings && read.allowances == merged.allowances));
  }
}

TEST_CASE("an entry is changed where it stands, whatever its file's style") {
  const std::string entry = "suite = 's', executable = 'b', name = 'op', flops = 1";
  const std::string plain = "# ours\r\nformat = 1\r\n[[benchmark]]\r\n" +
                            replace_all(entry, ", ", "\r\n") + "\r\n# kept\r\n";
  for (const std::string& text : {plain, "format = 1\nbenchmark = [{" + entry + "}]"}) {
    const BaselineTexts texts = {{"baselines/benchmarks.toml", text}};
    Baselines baselines = parse_baselines(texts, nullptr);
    baselines.benchmarks->begin()->second = {{Metric::kFlops, Count(2)}};
    const BaselineChanges changes = changed_files(baselines, texts);
    REQUIRE(changes.size() == 1);
    CHECK((parse_baselines({changes[0]}, nullptr).benchmarks == baselines.benchmarks));
    if (text == plain)
      CHECK_THAT(changes[0].second, has("# ours\r\n") && has("\"2\"\r\n# kept\r\n"));
  }
}
