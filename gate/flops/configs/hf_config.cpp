#include "flops/configs/hf_config.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>

#include "flops/configs/family_table.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

rapidjson::Document parse_whole_object(std::string_view text) {
  LeadingJson json = parse_leading_json(text);
  if (json.fault.empty() && !trim(text.substr(json.end)).empty()) json.fault = "More text follows.";
  if (!json.fault.empty()) {
    throw Error("line {} is no JSON, and the name does not end in .toml, .yml, .sh or .args: {}",
                1 + std::ranges::count(text.substr(0, json.end), '\n'), json.fault);
  }
  if (!json.value.IsObject()) throw Error("it holds no JSON object");
  return std::move(json.value);
}

void add_json_keys(ConfigKeys& keys, const std::string& prefix, const rapidjson::Value& object,
                   int depth) {
  for (const auto& member : object.GetObject()) {
    std::string name = spelling_of(member.name);
    // Transformers pads the numbers of layers with zeros.
    if (const auto number = Count::parse(name)) name = number->digits();
    ConfigValue value;
    if (member.value.IsObject()) {
      if (depth < kDeepestKey) add_json_keys(keys, prefix + name + ".", member.value, depth + 1);
      continue;
    }
    if (member.value.IsArray()) {
      value.kind = ConfigValue::kList;
      for (const auto& item : member.value.GetArray()) value.items.push_back(spelling_of(item));
    } else if (!member.value.IsNull()) {
      value = {ConfigValue::kScalar, spelling_of(member.value)};
    }
    add_key(keys, prefix + name, std::move(value));
  }
}

ConfigKeys keys_under(const ConfigKeys& keys, const std::string& prefix) {
  ConfigKeys inner;
  for (auto entry = keys.lower_bound(prefix);
       entry != keys.end() && entry->first.starts_with(prefix); ++entry) {
    inner.emplace(entry->first.substr(prefix.size()), entry->second);
  }
  return inner;
}

// A scalar, or the first of a list; empty if there is neither.
std::string first_text(const ConfigKeys& keys, std::string_view key) {
  const auto entry = keys.find(key);
  if (entry == keys.end()) return "";
  const ConfigValue& value = entry->second;
  if (value.kind == ConfigValue::kUnclear) throw Error("{}: {}", key, value.text);
  return std::string(trim(value.items.empty() ? value.text : value.items[0]));
}

Strings hf_types() {
  Strings types = family_types();
  std::erase_if(types, [](const std::string& type) { return contains(type, ":"); });
  return types;
}

// What a class puts after the last layer; empty if its name does not say.
std::string head_of(const std::string& architecture) {
  const auto is = [&](const Strings& globs) { return any_glob_matches(globs, architecture); };
  if (is({"", "*ForCausalLM", "*LMHeadModel", "*ForConditionalGeneration", "*ForMaskedLM"}))
    return "logits";
  if (is({"*ForSequenceClassification", "*ForRewardModel"})) return "labels";
  if (is({"*ForTokenClassification", "*ForQuestionAnswering"})) return "token_labels";
  return is({"*Model"}) && !is({"*RewardModel", "*DraftModel", "*HeadsModel"}) ? "none" : "";
}

std::string labels_of(const ConfigKeys& top, const std::string& architecture) {
  if (architecture.ends_with("RewardModel")) return "1";
  const std::size_t named = keys_under(top, "id2label.").size();
  if (named > 0) return std::to_string(named);
  const std::string stated = first_text(top, "num_labels");
  return stated.empty() ? "2" : stated;
}

void add_facts(FamilyConfig& config, const ConfigKeys& top, bool is_known_whole) {
  // A class of transformers that wraps a known text model follows its rules for names. One that a
  // checkpoint brings along may end in anything.
  const std::string outer = first_text(top, "architectures");
  const bool is_telling = config.path == "text_config." && keys_under(top, "auto_map.").empty() &&
                          !head_of(outer).empty() && head_of(outer) != "logits";
  const std::string architecture =
      is_known_whole || is_telling ? outer : first_text(config.keys, "architectures");
  const std::string head = head_of(architecture);
  const auto has_any = [&](const std::string& prefix) {
    return keys_under(top, prefix).empty() ? "false" : "true";
  };
  config.facts = {{"head", head},
                  {"labels", labels_of(top, architecture)},
                  {"bidirectional", contains(architecture, "Bidirectional") ? "true" : "false"},
                  {"names_vision", has_any("vision_config.")},
                  {"quantised", has_any("quantization_config.")}};
  config.has_keys_by_layer = !keys_under(config.keys, "per_layer_config.").empty();
  config.facts["keys_by_layer"] = config.has_keys_by_layer ? "true" : "false";
  if (head.empty() && !config.type.empty()) {
    throw Error(
        "architectures: what '{}' has after its last layer is unknown. Describe the model in TOML, "
        "or override it with a name that ends in ForCausalLM, Model or ForSequenceClassification",
        printable(last_lines(architecture, 1)));
  }
}

// Puts the text model's keys at the top, with those of the whole that bear on it.
void take_text_model(FamilyConfig& config, const ConfigKeys& top, bool is_known_whole) {
  config.keys = top;
  for (const char* path :
       {"text_config.", "llm_config.", "language_config.", "thinker_config.text_config."}) {
    ConfigKeys inner = keys_under(top, path);
    if (inner.empty()) continue;
    config.keys = std::move(inner);
    config.path = path;
    break;
  }
  for (const auto& [key, value] : top) {
    if (!any_glob_matches({"tie_word_embeddings", "dtype", "torch_dtype", "is_causal",
                           "is_encoder_decoder", "vision_config.*"},
                          key))
      continue;
    if (value.kind == ConfigValue::kNull) continue;
    const bool decides = is_known_whole && key == "tie_word_embeddings";
    if (decides || key == "is_encoder_decoder" || first_text(config.keys, key).empty())
      config.keys[key] = value;
  }
}

[[noreturn]] void refuse_type(const std::string& type, const FamilyConfig& config) {
  const std::string draft = draft_description(config);
  throw Error(
      "model_type: '{}' is unknown; the nearest known one is '{}'. Describe the model in TOML{}",
      printable(last_lines(type, 1)), nearest(type.substr(0, 100), hf_types()),
      draft.empty() ? "" : ": save this as model.toml, and correct it.\n\n" + draft);
}

}  // namespace

std::string_view checked_json_text(std::string_view text) {
  if (text.size() > kLargestModelText) {
    throw Error("it is larger than the limit of {} MiB", kLargestModelText >> 20);
  }
  if (text.find('\0') < 4) throw Error("it holds zero bytes, as UTF-16 does; save it as UTF-8");
  return without_byte_order_mark(text);
}

LeadingJson parse_leading_json(std::string_view text) {
  // Parsed without recursion, so that no depth of nesting can exhaust the stack.
  constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseStopWhenDoneFlag |
                              rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseNanAndInfFlag;
  rapidjson::MemoryStream stream(text.data(), text.size());
  LeadingJson json;
  json.value.ParseStream<kFlags>(stream);
  json.end = stream.Tell();
  if (json.value.HasParseError()) json.fault = GetParseError_En(json.value.GetParseError());
  return json;
}

std::string spelling_of(const rapidjson::Value& value) {
  if (value.IsString()) return {value.GetString(), value.GetStringLength()};
  if (value.IsBool()) return value.GetBool() ? "true" : "false";
  if (value.IsNull()) return "null";
  return value.IsArray() ? "a list" : "an object";
}

FamilyConfig hf_config(std::string_view text, const ConfigKeys& overrides) {
  ConfigKeys top;
  add_json_keys(top, "", parse_whole_object(text), 1);
  const ConfigKeys written = top;
  override_keys(top, overrides);
  const std::string type = lower_case(first_text(top, "model_type"));
  if (type.empty()) throw Error("model_type: this key is missing");
  const Strings known = hf_types();
  const auto is_known = [&](const std::string& name) {
    return std::ranges::count(known, name) > 0;
  };

  FamilyConfig config;
  take_text_model(config, top, is_known(type));
  // An override may name a key of the text model with or without its path.
  for (const auto& [key, value] : overrides) {
    const std::string name = key.starts_with(config.path) ? key.substr(config.path.size()) : key;
    override_keys(config.keys, {{name, value}});
    if (!written.contains(name) && !written.contains(config.path + name))
      config.overridden.push_back(name);
  }
  const std::string inner = lower_case(first_text(config.keys, "model_type"));
  config.type = is_known(type) ? type : is_known(inner) ? inner : "";
  add_facts(config, top, is_known(type));
  if (config.type.empty()) refuse_type(type, config);
  return config;
}

}  // namespace flopgate
