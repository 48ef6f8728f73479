#include "gate/flops/model_samples.hpp"

using namespace flopgate;

TEST_CASE("a claim is read as calculators print it") {
  const std::string output = GENERATE(
      "{\"total\": 6.9e14}", "{\"total\": 690000000000000}", "{\"total\": \"690000000000000\"}\n",
      "\xef\xbb\xbf{\r\n  \"Total\": 690000000000000.0,\r\n  \"loss\": NaN\r\n}\r\n",
      "loading...\n{'devices': 8}\n{\"level\": \"info\"}\n{\n \"total\": 6.9E+14\n}\ndone\n",
      "{\"parts\": [\n{\"weights\": 1}\n], \"total\": 69e13}");
  CAPTURE(output);
  const ClaimFinding finding = samples::judged(output, samples::one_head(), samples::forward(1));
  CHECK(finding.component == Component::kTotal);
  CHECK(finding.claimed == Count(690'000'000'000'000));
}

TEST_CASE("output without one clear claim is refused") {
  const auto [output, message] = GENERATE(table<std::string, std::string>({
      {"", "no JSON object with attention, weights or total"},
      {"6.9e14", "no JSON object"},
      {"{\"flops\": 1}", "no JSON object"},
      {"{'total': 1}", "its JSON is broken"},
      {"{\"total\": 1", "its JSON is broken"},
      {"{\"a\": " + std::string(1'000'000, '['), "its JSON is broken"},
      {"{\"total\": null}", "its total is no number: null"},
      {"{\"total\": NaN}", "its total is no number"},
      {"{\"total\": -Infinity}", "its total is no number"},
      {"{\"weights\": \"1,000\"}", "its weights is no number: 1,000"},
      {"{\"total\": 1}\n{\"total\": 2}", "it gives total twice"},
      {std::string("\xff\xfe{\0", 4), "UTF-16"},
      {std::string(kLargestModelText + 1, ' '), "limit of 16 MiB"},
  }));
  CHECK_THROWS_WITH(parse_claim(output), has(message));
}

TEST_CASE("a claim holds up to its tolerance, and no further") {
  const auto holds = [](const std::string& figure, double tolerance) {
    return samples::judged("{\"attention\": " + figure + "}", samples::one_head("causal = false"),
                           samples::forward(50), tolerance)
        .holds;
  };
  CHECK(holds("10000", 0));
  CHECK_FALSE(holds("10001", 0));
  CHECK(holds("10030", 0.003));
  CHECK(holds("9970", 0.003));
  CHECK_FALSE(holds("10030.01", 0.003));
  CHECK_FALSE(holds("9969", 0.003));
}

TEST_CASE("without tolerance, an integer past 2^64 is exact and a float is the nearest double") {
  const Workload workload{
      .seq = Count(1), .batch = parse_amount("1000000000000000000001"), .pass = Pass::kForward};
  const auto holds = [&](const std::string& figure) {
    return samples::judged("{\"attention\": " + figure + "}", samples::one_head(), workload, 0)
        .holds;
  };
  CHECK(holds("4000000000000000000004"));
  CHECK_FALSE(holds("4000000000000000000000"));
  CHECK(holds("4e+21"));
  CHECK_FALSE(holds("4.00000000000001e+21"));
}

TEST_CASE("each component is judged alone") {
  const auto findings = judge_claim(parse_claim(R"({"attention": 4, "weights": 9, "total": 12})"),
                                    samples::one_head(), samples::forward(1), 0.001);
  REQUIRE(findings.size() == 3);
  CHECK(findings[0].holds);
  CHECK_FALSE(findings[1].holds);
  CHECK(findings[1].ratio == 9.0 / 8);
  CHECK(findings[2].holds);
}

TEST_CASE("a wrong claim is given the name of its mistake, or none") {
  // Right: attention 1385.48 T, weights 6345.69 T.
  const auto [output, mistake] = GENERATE(table<std::string, std::string>({
      {R"({"total": 9.5123e15})", "total matches chunked layers counted as global"},
      {R"({"attention": 2.77077e15})", "the causal mask ignored, with windows and chunks kept"},
      {R"({"attention": 1.61639e15})", "a backward pass of 2.5 times"},
      {R"({"weights": 2.11523e15})", "the forward pass alone"},
      {R"({"weights": 3.17284e15})", "one sequence in place of the batch"},
      {R"({"weights": 6345.69})", "a count in TFLOPs"},
      {R"({"weights": 96.8275e9})", "a count for one token"},
      {R"({"weights": 3.97073e15})", "the shared experts left out"},
      {R"({"weights": 5.93891e15})", "the logits left out"},
      {R"({"weights": 7.13734e15})", "projected for every query head"},
      {R"({"weights": 41.9699e15})", "every expert counted as active"},
      {R"({"weights": 6.5e15})", ""},
      {R"({"attention": 1.5e15})", ""},
  }));
  CAPTURE(output);
  const ClaimFinding finding =
      samples::judged(output, samples::llama4_scout(), {.seq = Count(32768), .batch = Count(2)});
  CHECK_FALSE(finding.holds);
  CHECK_THAT(finding.mistake, has(mistake));
  CHECK(finding.mistake.empty() == mistake.empty());
}

TEST_CASE("a claim in another convention is told so") {
  const auto mistake = [](const std::string& output, Convention pairs) {
    return samples::judged(output, samples::one_head(), samples::forward(10, pairs)).mistake;
  };
  CHECK(mistake(R"({"attention": 200})", Convention::kExact) ==
        "attention matches the count with pairs = \"area\"");
  CHECK(mistake(R"({"attention": 220})", Convention::kDense) ==
        "attention matches the count with pairs = \"exact\"");
  CHECK(mistake(R"({"attention": 400})", Convention::kDense).empty());
}

TEST_CASE("lengths that never pass a window or chunk get a warning") {
  const Model scout = samples::llama4_scout();
  const Strings warnings =
      short_length_warnings(scout, {samples::training(2048), samples::training(8192)});
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], has("chunks of 8,192 tokens") && has("such as 20480"));
  CHECK(short_length_warnings(scout, {samples::training(8193), samples::training(8)}).empty());
  CHECK(short_length_warnings(samples::llama2_7b(), {samples::training(1)}).empty());
  const Workload packed = workload_of({.documents = {Count(3), Count(4)}});
  CHECK(short_length_warnings(samples::one_head("window = 4"), {packed}).size() == 1);
}

TEST_CASE("mistakes about experts, gates, linear layers and some windows are named") {
  const std::string right = R"(
    hidden_size = 64
    vocab_size = 1000
    tied = true
    heads = 4
    gated = true
    layer = [{count = 5, window = 10, mlp_width = 96},
             {count = 1, gate_width = 64, mlp_width = 96},
             {count = 2, recurrent = "delta_net", state_heads = 2, state_key_dim = 16, mlp_width = 40, experts = 14, active_experts = 3}])";
  const std::string experts = ", experts = 14, active_experts = 3";
  const std::string linear = R"(recurrent = "delta_net", state_heads = 2, state_key_dim = 16)";
  // A wrong calculator is the right one, on the wrong model.
  const std::vector<std::array<std::string, 4>> cases = {
      {"weights", "gated = true", "gated = false", "a gated MLP counted as two matrices"},
      {"weights", "gate_width = 64,", "", "attention's output gate left out"},
      {"weights", experts, "", "the experts counted as one dense MLP"},
      {"weights", "vocab_size = 1000", "vocab_size = 0", "though tied ones are a product too"},
      {"weights", "mlp_width = 96", "mlp_width = 96, experts = 14, active_experts = 1",
       "a router charged on dense layers"},
      {"weights", "mlp_width = 40" + experts, "mlp_width = 120", "the router left out"},
      {"weights", "mlp_width = 40", "mlp_width = 0", "the routed experts left out"},
      {"attention", linear, "window = 10", "linear layers counted as attention"},
      {"attention", "{count = 5,", "{count = 2, mlp_width = 96}, {count = 3,",
       "sliding windows ignored on 2 of their 5 layers"},
  };
  const Workload workload = samples::training(100);
  for (const auto& [name, from, to, mistake] : cases) {
    const ModelFlops wrong =
        count_flops(samples::from_toml(replace_all(right, from, to)), workload);
    const std::string claim =
        "{\"" + name + "\": " + wrong.of(*component_named(name)).digits() + "}";
    CHECK_THAT(samples::judged(claim, samples::from_toml(right), workload).mistake, has(mistake));
  }
}

TEST_CASE("a total is not blamed on a mistake that its parts do not show") {
  const auto mistake = [](const std::string& parts) {
    return judge_claim(parse_claim("{" + parts + R"(, "total": 9.5123e15})"),
                       samples::llama4_scout(), {.seq = Count(32768), .batch = Count(2)}, 0.001)
        .back()
        .mistake;
  };
  CHECK_THAT(mistake(R"("attention": 3.16659e15, "weights": 6.34569e15)"), has("chunked layers"));
  CHECK(mistake(R"("attention": 2.5123e15, "weights": 7e15)").empty());
}
