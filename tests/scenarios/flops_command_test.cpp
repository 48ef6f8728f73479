#include "scenarios/support/project.hpp"

namespace {

// A folder that holds the example of the docs, and is no repository.
class ScoutFolder : public Project {
 public:
  ScoutFolder() {
    fs::remove_all(root / ".git");
    fs::copy(fs::path(__FILE__).parent_path() / "../../docs/examples/llama4-scout", root);
  }

  Answer flops(Strings arguments) const {
    arguments.insert(arguments.begin(), {"flops", "--model", "config.json"});
    return flopgate(arguments);
  }

  Json::Value counts(Strings arguments) const {
    arguments.insert(arguments.end(), {"--json", "-"});
    return parse_json(flops(arguments).exits(0).out);
  }
};

}  // namespace

TEST_CASE("flops prints a table, and writes exact counts") {
  const ScoutFolder folder;
  const Answer answer = folder.flops({"--seq", "32768", "--json", "out/flops.json"}).exits(0);
  CHECK_THAT(answer.out, has("chunks of 8,192") && has("shared experts") &&
                             has("3,865,583,309,291,520") && has("Left out: "));
  const Json::Value json = parse_json(folder.read("out/flops.json"));
  CHECK(json["schema"] == 1);
  CHECK(json["attention"] == "692740643880960");
  CHECK(json["weights"] == "3172842665410560");
  CHECK(json["total"] == "3865583309291520");
  CHECK(json["parts"][0]["layers"] == 36);
  CHECK(folder.counts({"--seq", "32768", "--batch", "1e15"})["total"] ==
        "3865583309291520000000000000000");
  CHECK_THAT(folder.flopgate({"flops", "--model", ".", "--seq", "32768"}).exits(0).out,
             has("3,865,583,309,291,520"));
}

TEST_CASE("flops counts other passes and conventions") {
  const ScoutFolder folder;
  const auto attention = [&](const Strings& arguments) {
    return std::stoll(folder.counts(arguments)["attention"].asString());
  };
  const long long per_pair = 4 * 40 * 128;
  CHECK(attention({"--seq", "10", "--pass", "forward"}) == 48 * per_pair * 55);
  CHECK(attention({"--seq", "10", "--pairs", "area"}) == 3 * 48 * per_pair * 50);
  CHECK(attention({"--seq", "10", "--pairs", "dense"}) == 3 * 48 * per_pair * 100);
  CHECK(attention({"--documents", "3, 5"}) == 3 * 48 * per_pair * 21);
  CHECK(attention({"--seq", "8195", "--pass", "decode"}) == per_pair * (12 * 8195 + 36 * 3));
  CHECK(attention({"--seq", "10", "--pass", "decode", "--new-tokens", "4"}) == 48 * per_pair * 34);
}

TEST_CASE("flops gives the utilisation, and doubts one above the peak") {
  const ScoutFolder folder;
  const Json::Value json = folder.counts(
      {"--seq", "32768", "--step-time", "1250ms", "--devices", "8", "--peak", "989 TFLOP/s"});
  CHECK(json["utilisation"].asDouble() == Approx(3865583309291520 / (1.25 * 8 * 989e12)));
  CHECK_THAT(folder.flops({"--seq", "32768", "--step-time", "1s", "--peak", "1P"}).exits(0).out,
             has("Utilisation: 386.56%") && has("more than the peak"));
}

TEST_CASE("flops refuses what it cannot count, and overwrites no model") {
  const ScoutFolder folder;
  const std::vector<std::pair<Strings, std::string>> cases = {
      {{}, "there is no length"},
      {{"--seq", "32k"}, "--seq: \"32k\" is no whole number"},
      {{"--seq", "8", "--documents", "3,4"}, "the documents sum to 7"},
      {{"--seq", "8", "--step-time", "1s"}, "requires --peak"},
      {{"--seq", "8", "--step-time", "0s", "--peak", "1T"}, "at least 1 ns"},
      {{"--seq", "8", "--step-time", "1s", "--peak", "989"}, "not a device's peak"},
      {{"--seq", "8", "--json", "./config.json"}, "would overwrite"},
      {{"--seq", "8", "--json", "flopgate.toml"}, "would overwrite"},
  };
  for (const auto& [arguments, message] : cases) {
    CHECK_THAT(folder.flops(arguments).exits(2).err, has(message));
  }
  folder.flops({"--seq", "8"}).exits(0);
  folder.shell("sed -i /vocab_size/d config.json");
  CHECK_THAT(folder.flops({"--seq", "8"}).exits(2).err,
             has("config.json: vocab_size: this key is missing"));
}

TEST_CASE("flops reads a description in TOML") {
  const ScoutFolder folder;
  folder.write("scout.toml",
               "hidden_size = 5120\nvocab_size = 0\nheads = 40\nmlp_width = 0\n"
               "[[layer]]\ncount = 36\nchunk = 8192\n[[layer]]\ncount = 12\n");
  CHECK_THAT(folder.flopgate({"flops", "--model", "scout.toml", "--seq", "32768"}).exits(0).out,
             has("692,740,643,880,960"));
}

TEST_CASE("flops gives a decoding step's memory and its roofline") {
  const ScoutFolder folder;
  const Strings step = {"--seq", "10000",       "--pass",   "decode",    "--kv-dtype",
                        "fp8",   "--bandwidth", "3.35TB/s", "--devices", "2"};
  const Json::Value json = folder.counts(step);
  CHECK(json["parameters"] == "107769861120");
  CHECK(json["active_parameters"] == "17172894720");
  CHECK(json["kv_cache_bytes"] == std::to_string((36 * 8192 + 12 * 10000) * 2 * 8 * 128));
  const long long read =
      2 * (17172894720 - 202048LL * 5120) + (36 * 1808 + 12 * 10000) * 2 * 8 * 128;
  CHECK(json["decode_bytes"] == std::to_string(read));
  CHECK(json["roofline_seconds"].asDouble() == Approx(static_cast<double>(read) / 6.7e12));
  CHECK_THAT(folder.flops(step).exits(0).out, has("bound by memory"));
  CHECK_THAT(folder.flops({"--seq", "8", "--bandwidth", "1TB/s"}).exits(2).err,
             has("--pass decode"));
}

TEST_CASE("the manual's description has every kind of layer") {
  const std::string model = EXAMPLES "/model.toml";
  CHECK_THAT(Project()
                 .flopgate({"flops", "--model", model, "--seq", "9999", "--patches", "64",
                            "--prediction-layers", "1"})
                 .exits(0)
                 .out,
             has("delta net") && has("Mamba-2") && has("lightning") && has("in blocks of") &&
                 has("compressed by") && has("shared KV") && has("to and from experts") &&
                 has("vision layers") && has("prediction: logits"));
}

TEST_CASE("the example's calculator is wrong past the chunk alone, until it is fixed") {
  const ScoutFolder folder;
  const auto ratio = [&](const std::string& seq, const std::string& component) {
    return parse_json(folder.shell("python3 flops.py " + seq))[component].asDouble() /
           std::stod(folder.counts({"--seq", seq})[component].asString());
  };
  CHECK(ratio("8192", "attention") == Approx(1).margin(0.001));
  CHECK(ratio("32768", "attention") == Approx(1583.297 / 692.741));
  CHECK(ratio("32768", "weights") == 1);
  folder.shell("git apply fix.patch");
  CHECK(ratio("8192", "attention") == Approx(1).margin(0.001));
  CHECK(ratio("32768", "attention") == Approx(1).margin(0.001));
}

TEST_CASE("a length with a huge exponent is told the limit") {
  CHECK_THAT(Project().flopgate({"flops", "--model", "m.json", "--seq", "1e1000"}).exits(2).err,
             has("past the limit of 1e30"));
}
