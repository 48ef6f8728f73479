#include "config/baselines.hpp"

#include "support/catch.hpp"
#include "support/temporary_folder.hpp"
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

  const TemporaryFolder copy;
  CHECK(write_baselines(copy.path(), baselines, {}).size() == files.size());
  for (const auto& [name, text] : files) CHECK(read_file(copy.path() / name) == text);
  CHECK(write_baselines(copy.path(), baselines, baselines).empty());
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
      {"accepted", "format = 1\n[[slower]]\nmatch = '*'\nby = '9%'", "reason: permission"}};
  for (const auto& bad : cases) {
    const TemporaryFolder folder;
    write_file(folder.path() / "baselines" / (bad[0] + ".toml"), bad[1]);
    CHECK_THROWS_WITH(read_baselines(folder.path()), has(bad[2]));
  }
}
