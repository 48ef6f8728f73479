#include "flops/models/model_file.hpp"

#include <algorithm>
#include <map>

#include "flops/models/families.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

rapidjson::Document parse_whole_object(std::string_view text) {
  if (trim(text).empty()) throw Error("it is empty");
  if (text.starts_with("version https://git-lfs")) {
    throw Error("it is a Git LFS pointer; fetch the file with: git lfs pull");
  }
  LeadingJson json = parse_leading_json(text);
  if (json.fault.empty() && !trim(text.substr(json.end)).empty()) json.fault = "More text follows.";
  if (!json.fault.empty()) {
    throw Error("line {} is no JSON, and the name does not end in .toml: {}",
                1 + std::ranges::count(text.substr(0, json.end), '\n'), json.fault);
  }
  if (!json.value.IsObject()) throw Error("it holds no JSON object");
  return std::move(json.value);
}

const Family& family_of(const HfConfig& config) {
  const std::string type = config.text("model_type");
  Strings known;
  for (const Family& family : families()) {
    if (family.type == lower_case(trim(type))) return family;
    known.emplace_back(family.type);
  }
  config.fail("model_type",
              fmt::format("'{}' is unknown; describe the model in TOML. Known are: {}",
                          last_lines(type, 1), join(known, ", ")));
}

std::vector<LayerKind> kinds_of(const std::vector<Layer>& layers) {
  std::vector<LayerKind> kinds;
  std::map<Layer, std::size_t> places;
  for (const Layer& layer : layers) {
    const auto [place, is_new] = places.try_emplace(layer, kinds.size());
    if (is_new) kinds.push_back({0, layer});
    ++kinds[place->second].count;
  }
  return kinds;
}

}  // namespace

Model parse_model(std::string_view text, const std::string& file) {
  if (lower_case(file).ends_with(".toml")) return read_toml_model(TomlTable::parse(text, file));
  try {
    return read_hf_model(text);
  } catch (const Error& error) {
    throw Error("{}: {}", file, error.what());
  }
}

Model read_hf_model(std::string_view text) {
  const rapidjson::Document document = parse_whole_object(checked_json_text(text));
  const HfConfig top(document);
  const Family& family = family_of(top);
  HfConfig config = top.inner_or_self("text_config");
  for (const char* key : {"use_bidirectional_attention", "add_cross_attention"}) {
    if (config.flag(key)) config.fail(key, "this is not counted; describe the model in TOML");
  }

  Stack stack = family.read_layers(config);
  (config.has("layer_types") ? read_layer_types : family.read_masks)(config, stack);

  Model model{.family = std::string(family.type),
              .hidden_size = stack.hidden_size,
              .vocab_size = stack.vocab_size,
              .layers = kinds_of(stack.layers),
              .defaults = config.defaults()};
  if (top.has("vision_config")) model.left_out.emplace_back("the vision tower");
  if (config.has("num_nextn_predict_layers") && config.size("num_nextn_predict_layers", 0) > 0) {
    model.left_out.emplace_back("multi-token prediction");
  }
  return model;
}

}  // namespace flopgate
