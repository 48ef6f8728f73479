// MaxText's YAML and Megatron-LM's arguments, each compared with the same model in TOML.
#include "gate/flops/model_samples.hpp"

using namespace flopgate;

namespace {

using ConfigFiles = std::map<std::string, std::string>;

Model read_among(const ConfigFiles& files, const std::string& file, const Strings& overrides = {}) {
  const auto read = [&](const std::string& path) {
    return files.contains(path) ? std::optional(files.at(path)) : std::nullopt;
  };
  return read_model_file(files.at(file), file, {.overrides = overrides, .read = read}).model;
}

Model read_script(const std::string& text, const Strings& overrides = {}) {
  return read_among({{"train.sh", text}}, "train.sh", overrides);
}

std::string total_of(const Model& model) {
  return count_flops(model, samples::training(50)).total.digits();
}

std::string total_with(const std::string& layers) {
  return total_of(samples::from_toml(
      "hidden_size = 64\nvocab_size = 256\nheads = 4\nkv_heads = 2\nhead_dim = 16\ngated = true\n"
      "mlp_width = 96\nlayer = [" +
      layers + "]"));
}

const ConfigFiles kMaxText = {
    {"configs/base.yml",
     "model_name: default\ndecoder_block: llama2\nbase_emb_dim: 64\nbase_num_query_heads: 4\n"
     "base_num_kv_heads: 2\nhead_dim: 16\nbase_mlp_dim: 96\nbase_num_decoder_layers: 2\n"
     "vocab_size: 256\nmlp_activations: [silu, linear]\nnum_experts: 1\nnew_gate_rank: 4\n"},
    {"configs/models/local.yml",
     "\xef\xbb\xbf# Three of four\r\ndecoder_block: \"olmo3\"\r\nbase_num_decoder_layers: 8\r\n"
     "sliding_window_size: 10\r\n"},
    {"configs/models/novel.yml", "latent_loops: 2\n"},
    {"configs/runs/long.yml", "base_config: base.yml\nmodel_name: local\n"},
    {"configs/circle.yml", "base_config: round.yml\n"},
    {"configs/round.yml", "base_config: circle.yml\n"},
    {"configs/orphan.yml", "base_config: gone.yml\n"}};

const std::string kArguments =
    "--num-layers 4 --hidden-size 64 --num-attention-heads 4 --group-query-attention "
    "--num-query-groups 2 --ffn-hidden-size 96 --swiglu --vocab-size 200 "
    "--position-embedding-type rope ";

const std::string kLaunch = "torchrun pretrain_gpt.py " + kArguments;
const std::string kMoe = "MOE=\"--num-experts 8\"\n";

}  // namespace

TEST_CASE("MaxText's config is its base, then its model's file, then the overrides") {
  const std::string local = total_with("{count = 6, window = 10}, {count = 2}");
  CHECK(total_of(read_among(kMaxText, "configs/base.yml")) == total_with("{count = 2}"));
  CHECK(total_of(read_among(kMaxText, "configs/models/local.yml")) == local);
  CHECK(total_of(read_among(kMaxText, "configs/runs/long.yml")) == local);
  CHECK(total_of(read_among(kMaxText, "configs/base.yml", {"model_name=local"})) == local);
  CHECK(total_of(read_among(kMaxText, "configs/runs/long.yml", {"base_num_decoder_layers=4"})) ==
        total_with("{count = 3, window = 10}, {count = 1}"));
}

TEST_CASE("MaxText's config is never guessed at") {
  const auto [file, setting, message] = GENERATE(table<std::string, std::string, std::string>({
      {"models/novel.yml", "steps=0", "latent_loops: this may change the count"},
      {"circle.yml", "steps=0", "or a circle"},
      {"orphan.yml", "steps=0", "there is no gone.yml"},
      {"base.yml", "model_name=gone", "there is no models/gone.yml"},
      {"base.yml", "decoder_block=novel", "'novel' is unknown"},
      {"base.yml", "engram_layers=[1]", "engram_layers: this is not counted"},
  }));
  CHECK_THROWS_WITH(read_among(kMaxText, "configs/" + file, {setting}), has(message));
  CHECK_THROWS_WITH(parse_model("a: [1\nb: 2", "m.yml"), has("is no YAML"));
}

TEST_CASE("Megatron-LM's arguments are read however a script holds them") {
  const std::string plain = total_with("{count = 4}");
  const Strings scripts = {
      kArguments,
      replace_all(kArguments, " --", " \\\r\n  --"),
      replace_all(kArguments, " ", "\n"),
      "ARGS=(" + kArguments + ")\n# --num-layers 9\ntorchrun pretrain_gpt.py ${ARGS[@]}",
      "DEPTH=4\nARGS=\"" + replace_all(kArguments, "layers 4", "layers $DEPTH") + "\"",
      "cd /x && " + kLaunch,
      "SEED=\"1\" " + kLaunch,
      ": <<END\n--num-experts 8\nEND\n" + kLaunch,
      "main() {\n" + kLaunch + "\n}\nmain",
      "A=\"\n" + kArguments + "\n\"\nA=\"$A --lr 1\"\ntorchrun pretrain_gpt.py $A",
      replace_all(kArguments, "layers 4", "layers=${DEPTH:-4}")};
  for (const std::string& script : scripts) {
    CAPTURE(script);
    CHECK(total_of(read_script(script)) == plain);
  }
}

TEST_CASE("Megatron-LM's experts, windows and patterns of layers are counted") {
  CHECK(total_of(read_script(kArguments + "--num-experts 8 --moe-layer-freq '([0]*1+[1]*3)'")) ==
        total_with("{count = 1}, {count = 3, experts = 8, active_experts = 2}"));
  CHECK(total_of(read_script(kArguments + "--window-size 9,0 --window-attn-skip-freq 4")) ==
        total_with("{count = 3, window = 10}, {count = 1}"));
  CHECK(total_of(read_script(kArguments, {"--hybrid-layer-pattern=*-|--"})) ==
        total_with("{count = 1, mlp_width = 0}, {count = 3, heads = 0}"));
}

TEST_CASE("a claim's function gets the arguments that Megatron-LM would fill in") {
  CHECK_THAT(read_model_file(kArguments + "--hybrid-override-pattern M*", "train.sh", {}).keys_json,
             has(R"("hybrid_layer_pattern":"M*")") && has(R"("mamba_num_groups":"8")") &&
                 has(R"("padded_vocab_size":"256")"));
}

TEST_CASE("what only running a script would tell is refused") {
  const auto [script, message] = GENERATE(table<std::string, std::string>({
      {replace_all(kArguments, "--vocab-size 200", ""), "--vocab-size: this argument is missing"},
      {replace_all(kArguments, "layers 4", "layers $1"), "only running the script tells"},
      {kArguments + "--num-layers 5", "--num-layers: this key is there twice"},
      {kArguments + "\nif $MOE; then\nARGS+=(--num-experts 8)\nfi", "under a condition"},
      {kMoe + kLaunch, "never passes MOE"},
      {kMoe + "MOE=''\n" + kLaunch + "$MOE", "sets MOE again"},
      {"case $M in\na) " + kMoe + ";;\nb) " + kMoe + ";;\nc) MOE='';;\nesac\n" + kLaunch + "$MOE",
       "sets MOE again"},
      {"[ $DENSE ] || " + kMoe + kLaunch + "$MOE", "under a condition"},
      {"moe() {\n" + kMoe + "}\n" + kLaunch + "$MOE", "under a condition"},
      {"if $A; then\n" + kMoe + "fi\nif $B; then\n" + kMoe + "fi\n" + kLaunch + "$MOE",
       "under a condition"},
      {kLaunch + "${MOE:+--num-experts 8}", "under a condition"},
      {"E=8\n((E*=8))\n" + kLaunch + "--num-experts $E", "only running the script tells"},
      {"source moe.sh\n" + kLaunch + "\\\n $MOE", "a file that the script sources"},
      {"python pretrain_mamba.py " + kArguments, "--is-hybrid-model"},
      {kArguments + "--glu-activation swiglu", "--glu-activation"},
      {kArguments + "--new-lora-rank 8", "--new-lora-rank: this may change the count"},
      {kArguments + "--spec layer_specs gdp_stack_spec", "gated delta products"},
      {"python pretrain_bert.py " + kArguments, "trains no plain decoder"},
      {kArguments + "--num-experts 8 --moe-layer-freq [1]*99999", "up to 10000 layers"},
  }));
  CHECK_THROWS_WITH(read_script(script), has(message));
}

TEST_CASE("an override that misses a flag by a dash is refused") {
  CHECK_THROWS_WITH(read_script(kArguments + "--num-experts 8", {"moe-router-top-k=4"}),
                    has("--moe-router-top-k"));
}
