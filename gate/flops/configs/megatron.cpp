#include <utility>

#include "flops/configs/trainers.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kLongestLayerList = 10'000;
constexpr std::size_t kLongestListText = 100'000;
constexpr int kDeepestList = 16;

// Python's sums and multiples of lists, such as ([0]*3+[1]*58).
class LayerListParser {
 public:
  explicit LayerListParser(std::string_view text)
      : text_(replace_all(text, " ", "")), rest_(text_) {}

  std::optional<Strings> whole() {
    if (text_.size() > kLongestListText) return std::nullopt;
    Strings items = sum(0);
    return is_sound_ && rest_.empty() ? std::optional(items) : std::nullopt;
  }

 private:
  Strings sum(int depth) {
    Strings items = multiple(depth);
    while (is_sound_ && take('+')) {
      append(items, multiple(depth));
      is_sound_ &= items.size() <= kLongestLayerList;
    }
    return items;
  }

  Strings multiple(int depth) {
    Strings items;
    if (depth < kDeepestList && take('(')) {
      items = sum(depth + 1);
      is_sound_ &= take(')');
    } else {
      is_sound_ &= take('[');
      items.push_back(digits());
      while (take(',')) items.push_back(digits());
      is_sound_ &= take(']');
    }
    while (is_sound_ && take('*')) {
      const std::size_t times = std::stoul("0" + digits());
      is_sound_ &= times * items.size() <= kLongestLayerList;
      const Strings once = std::exchange(items, {});
      for (std::size_t i = 0; is_sound_ && i < times; ++i) append(items, once);
    }
    return items;
  }

  std::string digits() {
    const std::string_view found =
        rest_.substr(0, std::min<std::size_t>(rest_.find_first_not_of("0123456789"), 6));
    is_sound_ &= !found.empty();
    rest_.remove_prefix(found.size());
    return std::string(found);
  }

  bool take(char sign) {
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string text_;
  std::string_view rest_;
  bool is_sound_ = true;
};

ConfigValue* scalar_argument(ConfigKeys& arguments, std::string_view name) {
  const auto entry = arguments.find(name);
  return entry != arguments.end() && entry->second.kind == ConfigValue::kScalar ? &entry->second
                                                                                : nullptr;
}

void expand_lists(ConfigKeys& arguments) {
  for (const char* name : {"moe_layer_freq", "linear_attention_freq", "window_attn_skip_freq"}) {
    ConfigValue* value = scalar_argument(arguments, name);
    if (value == nullptr || !contains(value->text, "[")) continue;
    const std::optional<Strings> items = LayerListParser(value->text).whole();
    *value =
        items ? ConfigValue{ConfigValue::kList, "", *items}
              : ConfigValue{ConfigValue::kUnclear,
                            fmt::format("expected a list of up to {} layers, such as [0]*3+[1]*58",
                                        kLongestLayerList)};
  }
  if (ConfigValue* window = scalar_argument(arguments, "window_size")) {
    *window = {ConfigValue::kList, "",
               split(replace_all(replace_all(window->text, "(", ""), ")", ""), ',')};
  }
}

// In a pattern of layers, | ends a pipeline stage and / begins a prediction layer.
void split_pattern(ConfigKeys& arguments) {
  for (const char* name : {"hybrid_layer_pattern", "hybrid_override_pattern"}) {
    ConfigValue* value = scalar_argument(arguments, name);
    const Strings parts =
        value == nullptr ? Strings() : split(replace_all(value->text, "|", ""), '/');
    if (!parts.empty()) value->text = parts[0];
    if (parts.size() > 1)
      arguments["mtp_hybrid_override_pattern"] = {ConfigValue::kScalar, parts[1]};
  }
}

// This one spec changes what a letter of the pattern means.
void refuse_delta_products(const ConfigKeys& arguments) {
  const auto spec = arguments.find("spec");
  if (spec == arguments.end()) return;
  const std::string names = spec->second.text + join(spec->second.items, " ");
  if (contains(names, "gdp_stack_spec") || contains(names, "gated_delta_product"))
    throw Error("--spec: gated delta products are not counted");
}

std::string argument_name(std::string_view flag) {
  return replace_all(flag.starts_with("--") ? flag.substr(2) : flag, "-", "_");
}

}  // namespace

ConfigKeys arguments_among(const ConfigKeys& keys) {
  ConfigKeys arguments;
  for (const auto& [key, value] : keys) {
    const std::string last = key.substr(key.rfind('.') + 1);
    if (last.starts_with("--")) add_key(arguments, argument_name(last), value);
  }
  return arguments;
}

FamilyConfig megatron_config(ConfigKeys arguments, const ConfigKeys& overrides) {
  FamilyConfig config{.type = "megatron:gpt", .are_flags = true};
  for (const auto& [flag, value] : overrides) {
    const std::string name = argument_name(flag);
    if (!arguments.contains(name)) config.overridden.push_back(name);
    arguments[name] = value;
  }
  refuse_delta_products(arguments);
  expand_lists(arguments);
  split_pattern(arguments);
  config.keys = std::move(arguments);
  return config;
}

}  // namespace flopgate
