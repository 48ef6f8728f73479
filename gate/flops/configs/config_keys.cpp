#include "flops/configs/config_keys.hpp"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include "text/error.hpp"

namespace flopgate {
namespace {

// Aliases let a short file stand for a great many values.
constexpr std::size_t kMostYamlValues = 100'000;

class YamlKeys {
 public:
  void add(const std::string& key, const YAML::Node& node, int depth) {
    seen_ += 1 + node.size();
    if (seen_ > kMostYamlValues) throw Error("it is past the limit of {} values", kMostYamlValues);
    if (node.IsMap()) {
      if (depth < kDeepestKey) add_members(key + ".", node, depth + 1);
      return;
    }
    ConfigValue value;
    if (node.IsScalar()) value = {ConfigValue::kScalar, node.Scalar()};
    if (node.IsSequence()) {
      value.kind = ConfigValue::kList;
      for (const auto& item : node)
        value.items.push_back(item.IsScalar() ? item.Scalar() : "a list");
    }
    add_key(keys_, key, std::move(value));
  }

  void add_members(const std::string& prefix, const YAML::Node& map, int depth) {
    for (const auto& member : map) {
      if (member.first.Scalar() == "<<")
        throw Error("merge keys (<<) are not read; write the keys out");
      add(prefix + member.first.Scalar(), member.second, depth);
    }
  }

  const ConfigKeys& keys() const { return keys_; }

 private:
  ConfigKeys keys_;
  std::size_t seen_ = 0;
};

YAML::Node load_yaml(std::string_view text) {
  try {
    return YAML::Load(std::string(text));
  } catch (const YAML::DeepRecursion& error) {
    throw Error("line {} is nested past the limit of {}", error.mark.line + 1, error.depth());
  } catch (const YAML::Exception& error) {
    throw Error("line {} is no YAML: {}", error.mark.line + 1, printable(error.msg));
  }
}

}  // namespace

void add_key(ConfigKeys& keys, const std::string& key, ConfigValue value) {
  const auto old = keys.find(key);
  if (old != keys.end() && (old->second.text != value.text || old->second.items != value.items)) {
    value = {ConfigValue::kUnclear, "this key is there twice, with different values"};
  }
  keys[key] = std::move(value);
}

void override_keys(ConfigKeys& keys, const ConfigKeys& over) {
  for (const auto& [key, value] : over) {
    keys.erase(keys.lower_bound(key + "."), keys.lower_bound(key + "/"));
    keys[key] = value;
  }
}

ConfigKeys parse_yaml_keys(std::string_view text) {
  const YAML::Node top = load_yaml(text);
  if (!top.IsMap()) throw Error("it holds no YAML mapping");
  YamlKeys read;
  read.add_members("", top, 1);
  return read.keys();
}

ConfigKeys parse_overrides(const Strings& overrides) {
  ConfigKeys keys;
  for (const std::string& text : overrides) {
    const std::size_t equals = text.find('=');
    const std::string key(trim(text.substr(0, equals)));
    if (equals == std::string::npos || key.empty()) {
      throw Error("the override \"{}\" is not key=value", printable(text));
    }
    const std::string value(trim(text.substr(equals + 1)));
    YamlKeys read;
    try {
      read.add(key, load_yaml(value), 1);
      override_keys(keys, read.keys());
    } catch (const Error&) {
      // A pattern of layers, such as *M- or [0]*3+[1], is no YAML.
      keys[key] = {ConfigValue::kScalar, value};
    }
    if (contains(value, "]*") || contains(value, "]+")) keys[key] = {ConfigValue::kScalar, value};
  }
  return keys;
}

std::string keys_as_json(const ConfigKeys& keys) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> json(buffer);
  json.StartObject();
  for (const auto& [key, value] : keys) {
    if (value.kind == ConfigValue::kUnclear) continue;
    json.Key(printable(key).c_str());
    if (value.kind == ConfigValue::kNull) json.Null();
    if (value.kind == ConfigValue::kScalar) json.String(printable(value.text).c_str());
    if (value.kind != ConfigValue::kList) continue;
    json.StartArray();
    for (const std::string& item : value.items) json.String(printable(item).c_str());
    json.EndArray();
  }
  json.EndObject();
  return buffer.GetString();
}

}  // namespace flopgate
