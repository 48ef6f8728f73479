#include "flops/models/model_file.hpp"

namespace flopgate {
namespace {

constexpr int kModelFormat = 1;
constexpr std::size_t kMostKinds = 1000;

// These may stand at the top too, for all kinds of layer.
Strings with_common_keys(Strings keys) {
  keys.insert(keys.end(), {"heads", "kv_heads", "head_dim", "value_dim", "query_rank", "kv_rank",
                           "rope_dim", "causal", "mlp_width", "gated"});
  return keys;
}

Size read_size(const TomlTable& table, std::string_view key, Size least = 1) {
  const Size size = table.required(&TomlTable::integer, key);
  if (size < least || size > kLargestSize) {
    table.fail(key, fmt::format("it must lie between {} and {}", least, kLargestSize));
  }
  return size;
}

class LayerReader {
 public:
  LayerReader(const TomlTable& top, const TomlTable& layer) : top_(top), layer_(layer) {}

  Attention attention(Size hidden) const {
    const Size heads = size("heads");
    if (!has("head_dim") && (has("kv_rank") || hidden % heads != 0)) {
      fail("head_dim", "this key is missing, and does not follow from hidden_size and heads");
    }
    const Size key_dim = size_or("head_dim", hidden / heads);
    Attention read{heads, size_or("kv_heads", heads), key_dim, size_or("value_dim", key_dim)};
    if (read.kv_heads > heads) fail("kv_heads", "it is more than heads");
    only_with("kv_rank", {"query_rank", "rope_dim"});
    if (!has("kv_rank")) return read;
    if (read.kv_heads != heads) fail("kv_heads", "latent attention has keys for every head");
    read.latent = {size_or("query_rank", 0), size("kv_rank"), size("rope_dim", 0)};
    if (read.latent->rope_dim > key_dim) fail("rope_dim", "it is more than head_dim, its whole");
    return read;
  }

  Mask mask() const {
    const bool causal = holder("causal").flag("causal").value_or(true);
    if (has("window") && has("chunk")) fail("chunk", "give it or window, not both");
    if (!has("window") && !has("chunk")) return {causal ? Mask::kCausal : Mask::kNone};
    if (!causal) fail("causal", "windows and chunks are always causal");
    return has("window") ? Mask{Mask::kWindow, size("window")}
                         : Mask{Mask::kChunked, size("chunk")};
  }

  Mlp mlp() const {
    only_with("experts", {"active_experts", "shared_experts"});
    only_with("shared_experts", {"shared_width"});
    Mlp read{.width = size("mlp_width", 0)};
    if (read.width > 0) read.gated = holder("gated").required(&TomlTable::flag, "gated");
    if (!has("experts")) return read;
    read.experts = size("experts");
    read.active_experts = size("active_experts");
    if (read.active_experts > read.experts) fail("active_experts", "it is more than experts");
    read.shared_experts = has("shared_experts") ? size("shared_experts", 0) : 0;
    read.shared_width = size_or("shared_width", read.width);
    return read;
  }

 private:
  const TomlTable& holder(std::string_view key) const {
    return !layer_.has(key) && top_.has(key) ? top_ : layer_;
  }
  bool has(std::string_view key) const { return holder(key).has(key); }
  Size size(std::string_view key, Size least = 1) const {
    return read_size(holder(key), key, least);
  }
  Size size_or(std::string_view key, Size fallback) const {
    return has(key) ? size(key) : fallback;
  }

  void only_with(std::string_view needed, const Strings& keys) const {
    for (const std::string& key : keys) {
      if (has(key) && !has(needed)) fail(key, fmt::format("it needs {}", needed));
    }
  }
  [[noreturn]] void fail(std::string_view key, std::string_view message) const {
    holder(key).fail(key, message);
  }

  const TomlTable& top_;
  const TomlTable& layer_;
};

// The model that a TOML file describes by kinds of layer; throws Error with the file and line.
Model read_toml_model(const TomlTable& top) {
  if (top.integer("format").value_or(kModelFormat) != kModelFormat) {
    top.fail("format", fmt::format("this flopgate reads format {} alone", kModelFormat));
  }
  top.allow_only(with_common_keys({"format", "hidden_size", "vocab_size", "layer"}));
  Model model{.hidden_size = read_size(top, "hidden_size"),
              .vocab_size = read_size(top, "vocab_size", 0)};
  const std::vector<TomlTable> kinds = top.tables("layer");
  if (kinds.empty()) top.fail("layer", "a model needs at least one [[layer]]");
  if (kinds.size() > kMostKinds) {
    top.fail("layer", fmt::format("past the limit of {} kinds; give each a count", kMostKinds));
  }
  for (const TomlTable& kind : kinds) {
    kind.allow_only(with_common_keys({"count", "window", "chunk", "experts", "active_experts",
                                      "shared_experts", "shared_width"}));
    const LayerReader reader(top, kind);
    model.layers.push_back({read_size(kind, "count"),
                            {reader.attention(model.hidden_size), reader.mask(), reader.mlp()}});
  }
  return model;
}

}  // namespace

Model parse_model(std::string_view text, const std::string& file) {
  if (lower_case(file).ends_with(".toml")) return read_toml_model(TomlTable::parse(text, file));
  return in_context(file, [&] { return read_hf_model(text); });
}

}  // namespace flopgate
