// Globs of configs, gated sizes, and claims in Python, with the manual's recipes.
#include "scenarios/support/recipes.hpp"

namespace {

std::string model_recipe(const std::string& name) {
  const std::string page = flopgate::read_file(SOURCE_TREE "/docs/models.md");
  const std::size_t start = page.find("[[model]]\nname = \"" + name + "\"");
  REQUIRE(start != std::string::npos);
  std::string text = page.substr(start, page.find("```", start) - start);
  REQUIRE(std::ranges::count(text, '\n') < 10);
  return text;
}

std::string small_llama(int layers = 2) {
  return R"({"model_type": "llama", "hidden_size": 256, "num_attention_heads": 4, "vocab_size": 512,
    "intermediate_size": 512, "architectures": ["LlamaForCausalLM"], "num_hidden_layers": )" +
         std::to_string(layers) + "}";
}

void start_with_llama(const Project& project, const std::string& keys) {
  project.write("llama/config.json", small_llama());
  start_with(project, "[[model]]\nname = 'm'\nconfig = 'llama/config.json'\n" + keys + "\n");
  project.write("notes", "harmless");
}

void edit_file(const Project& project, const std::string& path, const std::string& from,
               const std::string& to) {
  REQUIRE_THAT(project.read(path), has(from));
  project.write(path, flopgate::replace_all(project.read(path), from, to));
}

// TORCH_PYTHON or JAX_PYTHON.
std::optional<std::string> python_in(const char* variable) {
  auto python = flopgate::environment_value(variable);
  if (!python) WARN("TEST SKIPPED: " << variable << " is not set");
  return python;
}

const std::string kLlamaAttention =
    "def attention(config, seq):\n"
    "    return {'attention': 6 * config.num_hidden_layers * 256 * seq * (seq + 1)}\n";

}  // namespace

TEST_CASE("the manual's recipe gates a project like MaxText, and names two of its faults") {
  const Project project;
  const std::string configs = "src/maxtext/configs/";
  project.write(
      configs + "base.yml",
      "decoder_block: llama2\nbase_emb_dim: 256\nbase_num_query_heads: 4\n"
      "base_num_kv_heads: 4\nhead_dim: 64\nbase_mlp_dim: 512\nbase_num_decoder_layers: 8\n"
      "vocab_size: 1000\nnum_experts: 1\n");
  project.write(configs + "models/plain.yml", "base_mlp_dim: 768\n");
  project.write(configs + "models/olmo.yml", "decoder_block: olmo3\nsliding_window_size: 4096\n");
  project.write(configs + "models/switch.yml",
                "decoder_block: envy\nnum_experts: 64\nnum_experts_per_tok: 1\n"
                "interleave_moe_layer_step: 2\n");
  project.write(configs + "models/deepseek-custom.yml", "engram_layers: [1]\n");
  const std::string calculator = "src/maxtext/utils/maxtext_utils.py";
  project.write(calculator, R"(import enum
Block = enum.Enum("Block", {"OLMO": "olmo3", "ENVY": "envy"})

def calculate_tflops_training_per_device(config, log=True):
    print("counting")
    d, s, depth = config.emb_dim, config.max_target_length, config.num_decoder_layers
    local = depth * 3 // 4 if config.decoder_block == Block.OLMO else 0
    routed = depth // 2 if config.decoder_block in (Block.ENVY,) else 0
    area = depth * s * s / 2 - local * (s - 4096) ** 2 / 2
    sizes = depth * (4 * d + 3 * config.mlp_dim) + routed * config.num_experts + config.vocab_size
    weights, attention = (6e-12 * config.per_device_batch_size * d * x for x in (s * sizes, 2 * area))
    return weights + attention, weights, attention
)");
  start_with(project, model_recipe("maxtext"));
  project.write("notes", "harmless");
  CHECK(project.check({"--strict"}).exits(0).report["checks"].size() == 3 * 2 * 6);

  edit_file(project, calculator, "depth * 3 // 4", "0");
  edit_file(project, calculator, "depth // 2", "depth");
  const Answer answer = project.check().exits(1);
  CHECK_THAT(answer.find("maxtext/olmo/seq:20000/attention", "claimed_flops")["detail"].asString(),
             has("sliding windows ignored"));
  CHECK_THAT(answer.find("maxtext/switch/seq:4096/weights", "claimed_flops")["detail"].asString(),
             has("a router charged on dense layers"));
  CHECK(answer.status_of("maxtext/olmo/seq:4096/attention", "claimed_flops") == "same");
  CHECK(answer.status_of("maxtext/plain/seq:20000/total", "claimed_flops") == "same");
}

TEST_CASE("the manual's recipe gates a project like Megatron-LM") {
  const Project project;
  const std::string script = R"(#!/bin/bash
LAYERS=${LAYERS:-16}
MODEL_ARGS=(
    --num-layers $LAYERS
    --hidden-size 2048
    --num-attention-heads 16
    --position-embedding-type rope
    --tokenizer-model "$1"
)
torchrun pretrain_gpt.py "${MODEL_ARGS[@]}" --bf16)";
  project.write("scripts/train_plain.sh", script);
  project.write("scripts/train_gated.sh", script + " --swiglu");
  const std::string calculator = "megatron/training/training.py";
  project.write(calculator, R"(def num_floating_point_operations(args, batch_size):
    d, s = args.hidden_size, args.seq_length
    layer = 4 * d + (3 if args.swiglu else 2) * args.ffn_hidden_size + s
    return 6 * batch_size * s * d * (args.num_layers * layer + args.padded_vocab_size)
)");
  start_with(project, model_recipe("megatron"));
  edit_file(project, calculator, "3 if", "2 if");
  const Answer answer = project.check().exits(1);
  CHECK_THAT(answer.out, has("total matches a gated MLP counted as two matrices"));
  CHECK(answer.status_of("megatron/train_plain/seq:20000/total", "claimed_flops") == "same");

  edit_file(project, calculator, "2 if", "3 if");
  edit_file(project, "scripts/train_plain.sh", ":-16", ":-24");
  CHECK(project.check().exits(1).status_of("megatron/train_plain/seq:4096/total", "flops") ==
        "changed");
  project.accept().exits(0);
  project.check().exits(0);
}

TEST_CASE("a claim imports its own commit, beside an editable install") {
  const std::string claim = GENERATE("claim_function = 'counts:attention'",
                                     R"(claim = '''python3 -c 'import counts, json, types
print(json.dumps(counts.attention(types.SimpleNamespace(num_hidden_layers=2), 8)))' ''')");
  Project project;
  project.write("packages/counts.py", kLlamaAttention);
  start_with_llama(project, "seq = 8\n" + claim);
  project.environment["PYTHONUSERBASE"] = project.outside("user");
  const fs::path site(flopgate::trim(project.shell("python3 -m site --user-site")));
  flopgate::write_file(site / "counts.pth", (project.root / "packages").string());
  // With the working tree's module, the base would be equally wrong, and this only a warning.
  edit_file(project, "packages/counts.py", ": 6 *", ": 2 *");
  CHECK_THAT(project.check().exits(1).out, has("the forward pass alone"));
}

TEST_CASE("a function that fails at one length is an error there alone, and says why") {
  const Project project;
  project.write("counts.py", "import os\nos.system('echo {')\n" + kLlamaAttention +
                                 "def short(n):\n    assert n < 9, 'too long'\n"
                                 "    return {'attention': 6 * 2 * 256 * n * (n + 1)}\n");
  start_with_llama(project, "seq = [9, 8]\nclaim_function = 'counts:attention'");
  project.check().exits(0);

  edit_file(project, "flopgate.toml", ":attention'",
            ":short'\nclaim_arguments = 'int(f\"{seq}\")'");
  const Answer answer = project.check().exits(2);
  CHECK_THAT(answer.find("m/seq:9", "claimed_flops")["detail"].asString(), has("too long"));
  CHECK(answer.status_of("m/seq:8/attention", "claimed_flops") == "same");
  edit_file(project, "flopgate.toml", "claim_arguments", "#");
  CHECK_THAT(project.check().exits(2).err, has("its parameter n is none of"));
  edit_file(project, "flopgate.toml", "counts:", "missing:");
  CHECK_THAT(project.check().exits(2).err, has("No module named 'missing'"));
}

TEST_CASE("a glob takes the configs that the build makes, and one that vanishes fails") {
  const Project project;
  project.write("sources/a.json", small_llama(2));
  project.write("sources/b.json", small_llama(3));
  start_with(project,
             "[build]\ncommands = ['rm -f {build}/*.json; cp sources/* {build}']\n"
             "[[model]]\nname = 'm'\nconfig = '{build}/*.json'\nseq = 8\n");
  project.write("sources/b.json", small_llama(4));
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("m/a/seq:8/total", "flops") == "same");
  CHECK(answer.status_of("m/b/seq:8/total", "flops") == "changed");
  project.shell("rm sources/b.json");
  CHECK(project.check().exits(1).status_of("m/b/seq:8/total", "flops") == "removed");
}

TEST_CASE("a model's sizes are gated on request, like its FLOPs") {
  const Project project;
  start_with_llama(project, "seq = 8\ngate = ['kv_cache_bytes', 'parameters']");
  edit_file(project, "llama/config.json", "{", R"({"torch_dtype": "float32", )");
  const Answer answer = project.check().exits(1);
  const Json::Value cache = answer.find("m/seq:8/kv_cache_bytes", "size");
  CHECK(cache["base"] == std::to_string(2 * 2 * 8 * 2 * 256));
  CHECK(cache["head"] == std::to_string(4 * 2 * 8 * 2 * 256));
  CHECK(answer.status_of("m/seq:8/parameters", "size") == "same");
  project.accept().exits(0);
  project.check().exits(0);
  project.merge();
  edit_file(project, "flopgate.toml", "'kv_cache_bytes', ", "");
  CHECK(project.check().exits(1).status_of("m/seq:8/kv_cache_bytes", "size") == "removed");
}

TEST_CASE("PyTorch's counter claims a model that transformers builds") {
  const auto python = python_in("TORCH_PYTHON");
  if (!python) return;
  const Project project;
  start_with_llama(
      project, "seq = [8, 100]\nbatch = 2\nclaim_counter = 'torch'\npython = '" + *python + "'");
  const Json::Value claim = project.check().exits(0).find("m/seq:100/total", "claimed_flops");
  CHECK(claim["status"] == "same");
  CHECK(claim["ratio"].asDouble() == Approx(1).margin(1e-4));
}

TEST_CASE("JAX's counter claims a function, and shows a matrix that it lost") {
  const auto python = python_in("JAX_PYTHON");
  if (!python) return;
  Project project;
  project.environment["JAX_PLATFORMS"] = "cpu";
  project.write("net.py", R"(import jax
def forward(x, square, up, down, table):
    for _ in range(2):
        q, k, v = ((x @ square).reshape(-1, 4, 64).swapaxes(0, 1) for _ in range(3))
        x = (jax.nn.softmax(q @ k.swapaxes(1, 2)) @ v).swapaxes(0, 1).reshape(-1, 256) @ square
        x = (jax.nn.silu(x @ up) * (x @ up)) @ down
    return x @ table

def build(seq):
    shapes = [(seq, 256), (256, 256), (256, 512), (512, 256), (256, 512)]
    return forward, *(jax.ShapeDtypeStruct(shape, "float32") for shape in shapes)
)");
  start_with_llama(
      project,
      "seq = 100\nclaim_counter = 'jax'\nclaim_function = 'net:build'\npython = '" + *python + "'");
  CHECK(project.check().exits(0).status_of("m/seq:100/total", "claimed_flops") == "same");
  edit_file(project, "net.py", " * (x @ up)", "");
  CHECK_THAT(project.check().exits(1).out, has("a gated MLP counted as two matrices"));
}
