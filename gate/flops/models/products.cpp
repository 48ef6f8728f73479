#include "flops/models/products.hpp"

#include <map>

#include "flops/models/matrices.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

// A delta rule reads its state, writes it and queries it. The others only write and query.
int products_with_state(const Recurrent& mixer) {
  if (mixer.kind == Recurrent::kConvolution) return 0;
  return mixer.kind == Recurrent::kDeltaNet || mixer.kind == Recurrent::kKda ? 3 : 2;
}

class ProductList {
 public:
  ProductList(const Model& model, const Workload& workload, HalfPairs count_halves)
      : model_(model),
        workload_(workload),
        count_halves_(count_halves),
        tokens_(queries_of(workload)),
        // The backward pass has two products for each one of the forward pass.
        runs_(integer_of(workload.batch) * (workload.pass == Pass::kTraining ? 3 : 1)) {}

  std::vector<Product> list() {
    for (const LayerKind& kind : model_.layers) add_layers(kind);
    add_weights(outer_matrices(model_), 0, tokens_);
    add_head();
    if (!workload_.patches.empty()) add_vision();
    if (workload_.prediction_layers != Count()) add_prediction();
    return std::move(products_);
  }

 private:
  // `flops` are those of one forward pass of one sequence through one of the layers.
  void add(Component component, std::string_view name, const std::string& kind, Size layers,
           const Integer& flops) {
    if (flops == 0) return;
    products_.push_back({component, prefix_ + std::string(name), kind, layers,
                         runs_ * std::max<Size>(layers, 1) * flops});
  }

  // Neighbours of one name and kind make one product, so that its layers count once.
  void add_weights(const Matrices& matrices, Size layers, const Integer& tokens) {
    Integer weights = 0;
    for (auto matrix = matrices.begin(); matrix != matrices.end(); ++matrix) {
      weights += matrix->size() * matrix->active;
      const auto next = std::next(matrix);
      if (next != matrices.end() && next->name == matrix->name && next->kind == matrix->kind)
        continue;
      add(Component::kWeights, matrix->name, matrix->kind, layers, 2 * tokens * weights);
      weights = 0;
    }
  }

  void add_pairs(std::string_view name, const Mask& mask, Size layers, const Integer& per_pair) {
    if (per_pair == 0) return;
    const auto [known, is_new] = halves_.try_emplace(mask);
    if (is_new) known->second = count_halves_(mask, workload_);
    add(Component::kAttention, name, describe(mask), layers, per_pair * known->second);
  }

  void add_layers(const LayerKind& kind) {
    const auto& [count, layer] = kind;
    if (layer.is_idle || count == 0) return;
    const Attention& attention = layer.attention;
    const Integer per_pair = attention.heads * (Integer(attention.key_dim) + attention.value_dim);
    add_pairs("scores and values", layer.mask, count, per_pair);
    Mask indexed;
    if (attention.compressed) {
      add_pairs("scores and values", *attention.compressed, count, per_pair);
      indexed = {Mask::kCompressed, 0, attention.compressed->block};
    }
    // An indexer of single keys also weighs its heads' scores.
    const Size index_dim = attention.index_dim + (layer.mask.kind == Mask::kTop ? 1 : 0);
    add_pairs("index scores", indexed, count, Integer(attention.index_heads) * index_dim);
    if (const Recurrent& mixer = layer.recurrent; mixer.kind != Recurrent::kNone) {
      add(Component::kAttention, "recurrence", describe(mixer), count,
          2 * tokens_ * products_with_state(mixer) * mixer.heads * mixer.key_dim * mixer.value_dim);
    }
    if (const Integer streams = model_.streams; streams > 1) {
      add(Component::kAttention, "stream mixing", streams.str(), count,
          4 * tokens_ * streams * streams * model_.hidden_size);
    }
    add_weights(matrices_of(layer, model_), count, tokens_);
  }

  void add_head() {
    const bool is_for_one = model_.head.is_pooled || workload_.pass == Pass::kPrefill;
    add_weights(head_matrices(model_), 0, is_for_one ? lengths_of(workload_).size() : tokens_);
  }

  void add_vision() {
    if (!model_.vision) throw Error("patches need a vision tower; describe the model's in TOML");
    const VisionTower& tower = *model_.vision;
    Integer patches = 0;
    Integer pairs = 0;
    for (const Count& image : workload_.patches) {
      if (integer_of(image) % tower.merged != 0) {
        throw Error("{} patches make a token, so an image cannot have {}", tower.merged,
                    image.digits());
      }
      patches += integer_of(image);
      pairs += integer_of(image) * integer_of(image);
    }
    const Integer width = tower.width;
    const Integer merged = width * tower.merged;
    const std::string kind = "width " + Count(tower.width).grouped();
    add(Component::kAttention, "vision scores and values", "no mask", tower.layers,
        4 * width * pairs);
    add(Component::kWeights, "vision patches", kind, 0, 2 * patches * tower.patch_size * width);
    add(Component::kWeights, "vision layers", kind, tower.layers,
        2 * patches * width * (4 * width + 2 * tower.mlp_width));
    add(Component::kWeights, "vision mergers", std::to_string(tower.mergers), 0,
        2 * patches / tower.merged * tower.mergers * merged * (merged + model_.hidden_size));
  }

  // Each depth joins the hidden state with the next token's embedding, and has the logits again.
  void add_prediction() {
    if (model_.prediction.empty()) {
      throw Error("prediction layers need a [[layer]] with prediction = true");
    }
    prefix_ = "prediction: ";
    runs_ *= integer_of(workload_.prediction_layers);
    const Integer hidden = model_.hidden_size;
    add(Component::kWeights, "joining", "", 0, 4 * tokens_ * hidden * hidden);
    for (const LayerKind& kind : model_.prediction) add_layers(kind);
    add_head();
  }

  const Model& model_;
  const Workload& workload_;
  HalfPairs count_halves_;
  Integer tokens_;
  Integer runs_;
  std::string prefix_;
  std::map<Mask, Integer> halves_;
  std::vector<Product> products_;
};

}  // namespace

std::vector<Product> products_of(const Model& model, const Workload& workload,
                                 HalfPairs count_halves) {
  return ProductList(model, workload, count_halves).list();
}

Integer sum_of(const std::vector<Product>& products, Component component) {
  Integer sum = 0;
  for (const Product& product : products) {
    if (component == Component::kTotal || component == product.component) sum += product.flops;
  }
  return sum;
}

}  // namespace flopgate
