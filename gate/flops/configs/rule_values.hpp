// Works out a family's rules on one config, layer by layer.
#pragma once

#include "flops/configs/family.hpp"
#include "flops/configs/family_table.hpp"

namespace flopgate {

struct RuleValue {
  Size number = 0;
  std::optional<std::string> word;  ///< In place of the number.
  std::string key;                  ///< Of the config, if it came straight from there.
};

class RuleValues {
 public:
  RuleValues(const Family& family, const FamilyConfig& config) : family_(family), config_(config) {}

  /// `extra` counts the blocks of a prediction layer from 1, and is 0 in the model itself.
  void go_to_layer(Size index, Size extra = 0);

  /// The value of the rule or fact of that name. Throws Error with the config's key.
  RuleValue value(const std::string& name);
  RuleValue value(const FamilyRule& rule);

  Size number(const RuleValue& value) const;
  bool is_true(const RuleValue& value) const;

  /// "key = value" for each size that came from a default.
  const Strings& defaults() const { return defaults_; }

  [[noreturn]] void fail(std::string_view key, std::string_view message) const;

 private:
  using Entry = ConfigKeys::value_type;

  const Entry* find(const std::string& key);
  const Entry* find_set(const std::string& key);
  RuleValue key_value(const FamilyRule& rule);
  RuleValue default_value(const FamilyRule& rule, bool is_null);
  RuleValue item(const Entry& entry, Size index) const;
  RuleValue call(const FamilyRule& rule);
  RuleValue call_on_key(const FamilyRule& rule);
  RuleValue one_of(const FamilyRule& rule);

  const Family& family_;
  const FamilyConfig& config_;
  Size index_ = 0;
  Size extra_ = 0;
  bool depends_on_layer_ = false;
  std::map<std::string, RuleValue> of_model_;
  std::map<std::string, RuleValue> of_layer_;
  Strings defaults_;
};

/// Whether a key asks for something: it is not null, false, zero or empty.
bool is_switched_on(const ConfigValue& value);

}  // namespace flopgate
