// The keys of a config in any format. One inside another is "outer.inner".
#pragma once

#include <map>

#include "text/strings.hpp"

namespace flopgate {

struct ConfigValue {
  enum Kind {
    kNull,
    kScalar,
    kList,
    kUnclear,  ///< An error if a count needs it; `text` says why.
  };

  Kind kind = kNull;
  std::string text;  ///< As it is written.
  Strings items;
  bool is_stock = false;  ///< From the trainer's file of defaults, which has every key.
};

using ConfigKeys = std::map<std::string, ConfigValue, std::less<>>;

/// Keys that lie deeper than this are not looked at.
inline constexpr int kDeepestKey = 4;

/// Sets a key, which becomes unclear if it had another value.
void add_key(ConfigKeys& keys, const std::string& key, ConfigValue value);

/// Sets each key of `over`, in place of any value that it had.
void override_keys(ConfigKeys& keys, const ConfigKeys& over);

/// A mapping in YAML; throws Error with the line.
ConfigKeys parse_yaml_keys(std::string_view text);

/// Each "key=value", with the value in YAML.
ConfigKeys parse_overrides(const Strings& overrides);

/// An object of strings, lists of strings and nulls.
std::string keys_as_json(const ConfigKeys& keys);

}  // namespace flopgate
