#include "flops/configs/description.hpp"

#include <array>
#include <limits>

#include "flops/configs/model_file.hpp"

namespace flopgate {
namespace {

constexpr int kModelFormat = 1;
constexpr std::size_t kMostKinds = 1000;

using enum DescriptionKey::Type;

// clang-format off
constexpr auto kModelKeys = std::to_array<DescriptionKey>({
    {"hidden_size", kOrZero}, {"vocab_size", kOrZero}, {"outputs", kOrZero}, {"tied", kOn},
    {"embedding_size"}, {"head_transform", kOn}, {"pooled", kOn}, {"streams"},
    {"lookup_parameters"}, {"outer_parameters"}, {"bits"}, {"state_bits"}});

constexpr auto kVisionKeys = std::to_array<DescriptionKey>({
    {"vision_width"}, {"vision_layers", kSize, "vision_width"},
    {"vision_mlp_width", kSize, "vision_width"}, {"patch_size", kSize, "vision_width"},
    {"merged_patches", kSize, "vision_width"}, {"mergers", kSize, "vision_width"}});

constexpr auto kLayerKeys = std::to_array<DescriptionKey>({
    {"heads", kOrZero}, {"kv_heads", kSize, "heads"}, {"head_dim", kSize, "heads"},
    {"value_dim", kSize, "heads"}, {"values", kText, "heads"}, {"query_rank", kSize, "heads"},
    {"kv_rank", kSize, "heads"}, {"rope_dim", kOrZero, "kv_rank"}, {"output_rank", kSize, "heads"},
    {"output_groups", kSize, "output_rank"}, {"gate_width", kSize, "heads"},
    {"causal", kOnOrOff, "heads"}, {"window", kSize, "heads"}, {"chunk", kSize, "heads"},
    {"compress", kSize, "heads"}, {"top_keys", kSize, "heads"}, {"block", kSize, "top_keys"},
    {"index_heads", kSize, "top_keys"}, {"index_dim", kSize, "index_heads"},
    {"recurrent", kText}, {"state_heads", kSize, "recurrent"},
    {"state_key_heads", kSize, "recurrent"}, {"state_key_dim", kSize, "recurrent"},
    {"state_value_dim", kSize, "recurrent"}, {"state_rank", kSize, "recurrent"},
    {"conv_kernel", kSize, "recurrent"},
    {"mlp_width", kOrZero}, {"gated", kOnOrOff, "mlp_width"}, {"experts"},
    {"active_experts", kSize, "experts"}, {"shared_experts", kSize, "experts"},
    {"shared_width", kSize, "shared_experts"}, {"shared_gate", kOn, "shared_experts"},
    {"expert_latent", kSize, "experts"}, {"expert_parameters", kSize, "experts"},
    {"inner_size"}, {"layer_embedding"}, {"other_parameters"}, {"idle", kOn}});
// clang-format on

// These may stand at the top too, for all kinds of layer.
const Strings kCommonKeys = {"heads",   "kv_heads", "head_dim", "value_dim", "query_rank",
                             "kv_rank", "rope_dim", "causal",   "mlp_width", "gated"};

Strings with_names(Strings names, std::span<const DescriptionKey> keys) {
  for (const DescriptionKey& key : keys) names.emplace_back(key.name);
  return names;
}

// The keys of one table, and behind them those of the top.
class DescriptionTable {
 public:
  DescriptionTable(const TomlTable& top, const TomlTable& own) : top_(top), own_(own) {}

  bool has(std::string_view key) const { return holder(key).has(key); }
  bool has_own(std::string_view key) const { return own_.has(key); }

  Size size(std::string_view key, Size least = 1) const {
    const Size size = holder(key).required(&TomlTable::integer, key);
    const Size most =
        key.ends_with("_parameters") ? std::numeric_limits<Size>::max() : kLargestSize;
    if (size < least || size > most) {
      fail(key, fmt::format("it must lie between {} and {}", least, most));
    }
    return size;
  }
  Size size_or(std::string_view key, Size fallback, Size least = 1) const {
    return has(key) ? size(key, least) : fallback;
  }
  bool flag(std::string_view key) const { return holder(key).required(&TomlTable::flag, key); }
  bool is_on(std::string_view key) const { return has(key) && flag(key); }

  // The place of the key's word among `words`; zero without the key.
  std::ptrdiff_t choice(std::string_view key, const Strings& words) const {
    const std::string word = lower_case(trim(own_.text(key).value_or(words[0])));
    const auto found = std::ranges::find(words, word);
    if (found == words.end()) fail(key, "expected one of " + join(words, ", "));
    return found - words.begin();
  }

  void require_needs(std::span<const DescriptionKey> keys) const {
    for (const DescriptionKey& key : keys) {
      if (key.needs.empty() || !has(key.name) || has(key.needs)) continue;
      // The sizes of heads at the top are for the kinds that have heads.
      if (key.needs == "heads" && !has_own(key.name)) continue;
      fail(key.name, fmt::format("it needs {}", key.needs));
    }
  }

  [[noreturn]] void fail(std::string_view key, std::string_view message) const {
    holder(key).fail(key, message);
  }

 private:
  const TomlTable& holder(std::string_view key) const {
    return !own_.has(key) && top_.has(key) ? top_ : own_;
  }

  const TomlTable& top_;
  const TomlTable& own_;
};

Attention read_attention(const DescriptionTable& keys, Size hidden) {
  const bool is_recurrent = keys.has("recurrent") && !keys.has_own("heads");
  const Size heads = is_recurrent ? 0 : keys.size("heads", 0);
  if (heads == 0) {
    for (const DescriptionKey& key : kLayerKeys) {
      if (key.needs == "heads" && keys.has_own(key.name)) keys.fail(key.name, "it needs heads");
    }
    return {};
  }
  if (!keys.has("head_dim") && (keys.has("kv_rank") || hidden % heads != 0)) {
    keys.fail("head_dim", "this key is missing, and does not follow from hidden_size and heads");
  }
  const Size key_dim = keys.size_or("head_dim", hidden / heads);
  Attention read{.heads = heads,
                 .kv_heads = keys.size_or("kv_heads", heads),
                 .key_dim = key_dim,
                 .value_dim = keys.size_or("value_dim", key_dim),
                 .values = static_cast<Attention::Values>(
                     keys.choice("values", {"own", "from_keys", "keys", "shared"})),
                 .query_rank = keys.size_or("query_rank", 0),
                 .output_rank = keys.size_or("output_rank", 0),
                 .output_groups = keys.size_or("output_groups", 1),
                 .gate_width = keys.size_or("gate_width", 0),
                 .index_heads = keys.size_or("index_heads", 0)};
  if (read.kv_heads > heads) keys.fail("kv_heads", "it is more than heads");
  if (heads % read.output_groups != 0) keys.fail("output_groups", "it does not divide heads");
  if (read.index_heads > 0) read.index_dim = keys.size("index_dim");
  if (keys.has("compress")) {
    read.compressed = {Mask::kCompressed, keys.size_or("top_keys", 0), keys.size("compress")};
  }
  if (!keys.has("kv_rank")) return read;
  if (read.kv_heads != heads) keys.fail("kv_heads", "latent attention has keys for every head");
  read.latent = {keys.size("kv_rank"), keys.size("rope_dim", 0)};
  if (read.latent->rope_dim > key_dim) keys.fail("rope_dim", "it is more than head_dim, its whole");
  return read;
}

Mask read_mask(const DescriptionTable& keys) {
  const bool causal = !keys.has("causal") || keys.flag("causal");
  const bool picks = keys.has("top_keys") && !keys.has("compress");
  if (keys.has("window") && keys.has("chunk")) keys.fail("chunk", "give it or window, not both");
  if (picks && (keys.has("window") || keys.has("chunk"))) {
    keys.fail("top_keys", "give it or a window or chunk, not both");
  }
  if (!picks && keys.has("block")) keys.fail("block", "give it or compress, not both");
  if (!causal && (picks || keys.has("chunk") || keys.has("compress"))) {
    keys.fail("causal", "chunks, top keys and compressed keys are always causal");
  }
  if (keys.has("window")) return {causal ? Mask::kWindow : Mask::kBand, keys.size("window")};
  if (keys.has("chunk")) return {Mask::kChunked, keys.size("chunk")};
  if (!picks) return {causal ? Mask::kCausal : Mask::kNone};
  const Size most = keys.size("top_keys");
  if (!keys.has("block")) return {Mask::kTop, most};
  if (most % keys.size("block") != 0) keys.fail("block", "it does not divide top_keys");
  return {Mask::kTopBlocks, most, keys.size("block")};
}

Recurrent read_recurrent(const DescriptionTable& keys) {
  const auto kind = static_cast<Recurrent::Kind>(keys.choice(
      "recurrent", {"none", "delta_net", "kda", "lightning", "mamba2", "mamba", "convolution"}));
  if (kind == Recurrent::kNone) return {};
  const Size heads = keys.size("state_heads");
  const Size key_dim = kind == Recurrent::kConvolution ? 0 : keys.size("state_key_dim");
  const bool has_channels = kind == Recurrent::kMamba || kind == Recurrent::kConvolution;
  if (kind != Recurrent::kKda && kind != Recurrent::kMamba && keys.has("state_rank")) {
    keys.fail("state_rank", "it is for kda and mamba");
  }
  return {.kind = kind,
          .heads = heads,
          .key_heads = keys.size_or("state_key_heads", heads),
          .key_dim = key_dim,
          .value_dim = keys.size_or("state_value_dim", has_channels ? 1 : key_dim),
          .conv_kernel = keys.size_or("conv_kernel", 0),
          .rank = keys.size_or("state_rank", 0)};
}

Mlp read_mlp(const DescriptionTable& keys) {
  Mlp read{.width = keys.size("mlp_width", 0)};
  if (read.width > 0) read.gated = keys.flag("gated");
  if (!keys.has("experts")) return read;
  read.experts = keys.size("experts");
  read.active_experts = keys.size("active_experts");
  if (read.active_experts > read.experts) keys.fail("active_experts", "it is more than experts");
  read.shared_experts = keys.size_or("shared_experts", 0, 0);
  read.shared_width = keys.size_or("shared_width", read.width);
  read.has_shared_gate = keys.is_on("shared_gate");
  read.latent = keys.size_or("expert_latent", 0);
  read.expert_parameters = keys.size_or("expert_parameters", 0, 0);
  return read;
}

Layer read_layer(const DescriptionTable& keys, Size hidden) {
  keys.require_needs(kLayerKeys);
  return {.attention = read_attention(keys, hidden),
          .mask = read_mask(keys),
          .mlp = read_mlp(keys),
          .recurrent = read_recurrent(keys),
          .inner_size = keys.size_or("inner_size", 0),
          .embedding_size = keys.size_or("layer_embedding", 0),
          .other_parameters = keys.size_or("other_parameters", 0, 0),
          .is_idle = keys.is_on("idle")};
}

Model read_outside_of_layers(const DescriptionTable& keys) {
  const Size hidden = keys.size("hidden_size");
  const Size vocab = keys.size("vocab_size", 0);
  Model model{.hidden_size = hidden,
              .vocab_size = vocab,
              .embedding_size = keys.size_or("embedding_size", hidden),
              .head = {keys.size_or("outputs", vocab, 0), keys.is_on("tied"),
                       keys.is_on("head_transform"), keys.is_on("pooled")},
              .streams = keys.size_or("streams", 1),
              .lookup_parameters = keys.size_or("lookup_parameters", 0, 0),
              .other_parameters = keys.size_or("outer_parameters", 0, 0),
              .bits = keys.size_or("bits", Model().bits),
              .state_bits = keys.size_or("state_bits", 0)};
  keys.require_needs(kVisionKeys);
  if (keys.has("vision_width")) {
    model.vision = {keys.size("vision_width"),         keys.size("vision_layers"),
                    keys.size("vision_mlp_width"),     keys.size_or("patch_size", 0),
                    keys.size_or("merged_patches", 1), keys.size_or("mergers", 0, 0)};
  }
  return model;
}

}  // namespace

std::span<const DescriptionKey> model_keys() {
  return kModelKeys;
}

std::span<const DescriptionKey> vision_keys() {
  return kVisionKeys;
}

std::span<const DescriptionKey> layer_keys() {
  return kLayerKeys;
}

Model read_description(const TomlTable& top) {
  if (top.integer("format").value_or(kModelFormat) != kModelFormat) {
    top.fail("format", fmt::format("this flopgate reads format {} alone", kModelFormat));
  }
  Strings allowed = with_names(with_names({"format", "layer"}, kModelKeys), kVisionKeys);
  append(allowed, kCommonKeys);
  top.allow_only(allowed);
  Model model = read_outside_of_layers({top, top});
  const std::vector<TomlTable> kinds = top.tables("layer");
  if (kinds.size() > kMostKinds) {
    top.fail("layer", fmt::format("past the limit of {} kinds; give each a count", kMostKinds));
  }
  for (const TomlTable& kind : kinds) {
    kind.allow_only(with_names({"count", "prediction"}, kLayerKeys));
    const DescriptionTable keys(top, kind);
    (keys.is_on("prediction") ? model.prediction : model.layers)
        .push_back({keys.size("count"), read_layer(keys, model.hidden_size)});
  }
  if (model.layers.empty()) top.fail("layer", "a model needs at least one [[layer]]");
  return model;
}

}  // namespace flopgate
