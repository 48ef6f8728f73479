// Faults that calculators have had. Each test holds the right count, and has the wrong one named.
#include "flops/formula/formula.hpp"
#include "gate/flops/model_samples.hpp"

using namespace flopgate;

namespace {

void check_fault(const Model& model, const Workload& workload, const std::string& component,
                 const std::string& wrong, const std::string& right, const std::string& mistake) {
  const ClaimFinding finding =
      samples::judged("{\"" + component + "\": " + wrong + "}", model, workload);
  CHECK(finding.analytical.digits() == right);
  CHECK_FALSE(finding.holds);
  CHECK(finding.mistake == component + " matches " + mistake);
}

void check_pairs(const std::string& mask, const Workload& workload, int wrong, int right,
                 const std::string& mistake) {
  check_fault(samples::one_head(mask), workload, "attention", std::to_string(4 * wrong),
              std::to_string(4 * right), mistake);
}

std::string part_of(const Model& model, const std::string& name) {
  for (const FlopsPart& part : count_flops(model, samples::forward(1)).parts) {
    if (part.name == name) return part.flops.digits();
  }
  return "none";
}

}  // namespace

TEST_CASE("MaxText 1972: the causal mask ignored") {
  check_fault(samples::llama2_7b(), {.seq = Count(8192), .batch = Count(4)}, "attention",
              "422.21e12", "211132002336768", "the causal mask ignored, as with pairs = \"dense\"");
}

TEST_CASE("MaxText 2030: chunked layers charged as global") {
  const std::string mistake = "chunked layers counted as global";
  check_fault(samples::llama4_scout(), samples::training(32768), "attention", "1583.297e12",
              "692740643880960", mistake);
  check_fault(samples::llama4_scout(), {.seq = Count(32768), .pairs = Convention::kArea},
              "attention", "1583.297e12", "692692325498880", mistake);
  check_pairs("chunk = 4", samples::forward(10), 50, 23, mistake + ", with pairs = \"area\"");
  check_pairs("chunk = 4", samples::forward(10, Convention::kArea), 50, 18, mistake);
}

TEST_CASE("MaxText 3592: a window halved like a triangle") {
  check_pairs("window = 4", samples::forward(8), 16, 26, "a sliding window halved like a triangle");
}

TEST_CASE("Megatron-LM 1725: windows ignored") {
  check_pairs("window = 512", samples::forward(2048), 2'097'152, 917'760,
              "sliding windows ignored: their layers counted as global");
}

TEST_CASE("Megatron-Bridge 3947: a gated MLP counted as two matrices") {
  const Model model = samples::from_toml(R"(
    hidden_size = 2880
    vocab_size = 0
    layer = [{count = 1, heads = 1, head_dim = 1, mlp_width = 2880, gated = true}])");
  CHECK(part_of(model, "MLP") == "49766400");
  const int projections = 2 * 4 * 2880;
  check_fault(model, samples::forward(1), "weights", std::to_string(33'177'600 + projections),
              std::to_string(49'766'400 + projections), "a gated MLP counted as two matrices");
}

TEST_CASE("Megatron-Bridge 3839: packed documents as one") {
  check_pairs("", workload_of({.pass = Pass::kForward, .documents = {Count(3), Count(5)}}), 32, 21,
              "packed documents counted as one, with pairs = \"area\"");
}

TEST_CASE("torchtitan 1920: the head size taken as hidden size over heads") {
  const Model model = parse_model(R"({"model_type": "qwen3", "hidden_size": 2560,
    "num_attention_heads": 32, "num_key_value_heads": 8, "head_dim": 128, "num_hidden_layers": 1,
    "intermediate_size": 9728, "vocab_size": 100})",
                                  "config.json");
  check_fault(model, samples::forward(1), "attention", std::to_string(4 * 32 * 80),
              std::to_string(4 * 32 * 128), "the head size taken as hidden size / heads");
}

TEST_CASE("xformers 1402: a non-square causal mask") {
  const Workload workload{.seq = Count(10), .pass = Pass::kDecode, .new_tokens = Count(4)};
  check_fault(samples::one_head("head_dim = 8\nvalue_dim = 16"), workload, "attention", "1920",
              "1632", "the non-square causal mask ignored, as with pairs = \"dense\"");
  check_pairs("", workload, 20, 34, "a non-square causal mask halved like a square one");
  check_pairs("", workload, 10, 34, "a non-square causal mask aligned top-left");
}

TEST_CASE("trl 6708: the embedding charged as a product") {
  const Model model = samples::from_toml(R"(
    hidden_size = 4096
    vocab_size = 128256
    layer = [{count = 1, heads = 1, head_dim = 1, mlp_width = 0}])");
  CHECK(part_of(model, "logits") == "1050673152");
  const int projections = 2 * 4 * 4096;
  check_fault(model, samples::forward(1), "weights", std::to_string(2'101'346'304 + projections),
              std::to_string(1'050'673'152 + projections),
              "the embedding charged as a matrix product");
}

TEST_CASE("portBLAS 83: a 32-bit overflow") {
  CHECK(Formula("2*n^3").evaluate({{"n", "1024"}}).digits() == "2147483648");
  // Four projections of 1024 x 256, on 1024 tokens.
  const Model model = samples::from_toml(R"(
    hidden_size = 1024
    vocab_size = 0
    layer = [{count = 1, heads = 1, head_dim = 256, mlp_width = 0}])");
  check_fault(model, samples::forward(1024), "weights", "-2147483648", "2147483648",
              "a 32-bit integer overflow");
}
