#include "config/config.hpp"

#include "support/catch.hpp"

using namespace flopgate;

namespace {

ModelEntry entry_with(const std::string& keys) {
  const std::string text = "[[model]]\nname = 'm'\nconfig = 'my models/m.json'\n" + keys;
  return read_model_entries(TomlTable::parse(text, "flopgate.toml")).at(0);
}

}  // namespace

TEST_CASE("a model entry has a workload for each length") {
  const ModelEntry plain = entry_with("seq = [8192, '32_768']");
  CHECK(plain.workloads == std::vector<Workload>{{.seq = Count(8192)}, {.seq = Count(32768)}});
  CHECK_FALSE(plain.claim);
  CHECK(plain.claim_tolerance == 0.001);

  const ModelEntry full = entry_with(R"(seq = 9
    batch = 1e15
    pass = "Decode"
    new_tokens = 2
    pairs = "area"
    claim = "calc"
    claim_tolerance = "2 %")");
  CHECK(full.workloads.at(0) == Workload{.seq = Count(9),
                                         .batch = Count(1000000000000'000),
                                         .pass = Pass::kDecode,
                                         .pairs = Convention::kArea,
                                         .new_tokens = Count(2)});
  CHECK(full.claim == "calc");
  CHECK(full.claim_tolerance == 0.02);
}

TEST_CASE("a claim command is told the workload") {
  const ModelEntry entry = entry_with("documents = [3, 5]\nbatch = 4");
  CHECK(expand_in_shell("calc {config} {seq} {batch} {documents}",
                        claim_placeholders(entry.config, entry.workloads.at(0))) ==
        "calc " + shell_word("my models/m.json") + " 8 4 " + shell_word("3,5"));
}

TEST_CASE("a faulty model entry is refused, with its line") {
  const auto [keys, message] = GENERATE(table<std::string, std::string>({
      {"", "flopgate.toml:1: seq: there is no length"},
      {"seq = []", "flopgate.toml:4: seq: the list is empty"},
      {"seq = [8, 8]", "8 is there twice"},
      {"seq = [0]", "flopgate.toml:4: seq: \"0\" is no whole number of at least 1"},
      {"seqs = [8]", "the nearest valid one is 'seq'"},
      {"seq = 9\ndocuments = [3, 5]", "the documents sum to 8 tokens, but seq is 9"},
      {"seq = 8\nnew_tokens = 2", "set the pass to decode"},
      {"seq = 8\nnew_tokens = 9\npass = 'decode'", "9 new tokens do not fit"},
      {"documents = [3, 5]\npass = 'decode'", "decoding continues one document"},
      {"seq = 8\npairs = 'half'", "none of exact, area, dense"},
      {"seq = 8\nclaim = ' '", "claim: it is empty"},
      {"seq = 8\ngate = ['memory']", "expected parameters, active_parameters"},
      {"seq = 8\nexclude = ['a']", "it needs a glob in config"},
      {"seq = 8\nclaim_function = 'flops.count'", "expected module:name"},
      {"seq = 8\nclaim_function = 'a:b'\nclaim = 'c'", "give it, or claim_function"},
      {"seq = 8\nclaim_unit = 'tflops'", "it needs claim_function"},
      {"seq = 8\nclaim_counter = 'jax'", "it needs a claim_function"},
      {"seq = 8\nclaim_counter = 'torch'\npairs = 'exact'", "its pairs are dense"},
      {"seq = 8\nclaim_tolerance = 0.1", "not a percentage"},
      {"seq = 8\n[[model]]\nname = 'm'\nconfig = 'c'\nseq = 8", "two models have this name"},
  }));
  CHECK_THROWS_WITH(entry_with(keys), has(message));
}
