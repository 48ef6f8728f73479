#include "flops/configs/rule_values.hpp"

#include <span>
#include <stdexcept>
#include <utility>

#include "flops/exact.hpp"

namespace flopgate {
namespace {

// A whole number, a flag as 0 or 1, or else a word.
RuleValue scalar_value(std::string_view text, const std::string& key) {
  const std::string word = lower_case(trim(text));
  if (word == "true" || word == "false") return {word == "true" ? 1 : 0, std::nullopt, key};
  if (all_digits(word) && word.size() <= 12) return {std::stoll(word), std::nullopt, key};
  const auto number = parse_decimal(replace_all(word, "_", ""));
  if (number && denominator(*number) == 1 && abs(*number) <= kLargestSize) {
    return {numerator(*number).convert_to<Size>(), std::nullopt, key};
  }
  return {0, std::string(trim(text)), key};
}

std::string spelling_of(const RuleValue& value) {
  return value.word ? printable(last_lines(*value.word, 1)) : std::to_string(value.number);
}

bool are_same(const RuleValue& a, const RuleValue& b) {
  return a.number == b.number && lower_case(a.word.value_or("")) == lower_case(b.word.value_or(""));
}

Size calculate(std::string_view sign, Size a, Size b) {
  if (sign == "min") return std::min(a, b);
  if (sign == "max") return std::max(a, b);
  if (sign[0] == '<') return (sign == "<" ? a < b : a <= b) ? 1 : 0;
  if (sign[0] == '>') return (sign == ">" ? a > b : a >= b) ? 1 : 0;
  if (sign == "/" || sign == "%") {
    if (b == 0) throw Error("one of its sizes is divided by another that is zero");
    return sign == "/" ? a / b : a % b;
  }
  Size result = 0;
  const bool overflows = sign == "+"   ? __builtin_add_overflow(a, b, &result)
                         : sign == "-" ? __builtin_sub_overflow(a, b, &result)
                                       : __builtin_mul_overflow(a, b, &result);
  if (overflows) throw Error("its sizes are too large; describe the model in TOML");
  return result;
}

RuleValue flag_value(bool holds) {
  return {holds ? 1 : 0};
}

}  // namespace

bool is_switched_on(const ConfigValue& value) {
  if (value.kind == ConfigValue::kList) return !value.items.empty();
  const RuleValue scalar = scalar_value(value.text, "");
  return scalar.word ? !scalar.word->empty() : scalar.number > 0;
}

void RuleValues::go_to_layer(Size index, Size extra) {
  index_ = index;
  extra_ = extra;
  of_layer_.clear();
}

RuleValue RuleValues::value(const std::string& name) {
  if (const auto known = of_model_.find(name); known != of_model_.end()) return known->second;
  if (name == "i" || name == "extra" || of_layer_.contains(name)) {
    depends_on_layer_ = true;
    return name == "i"       ? RuleValue{index_}
           : name == "extra" ? RuleValue{extra_}
                             : of_layer_.at(name);
  }
  if (const auto fact = config_.facts.find(name); fact != config_.facts.end()) {
    return of_model_[name] = scalar_value(fact->second, "");
  }
  const auto rule = family_.rules.find(name);
  if (rule == family_.rules.end()) throw std::logic_error("a family lacks the rule " + name);
  // Most rules are the same for every layer, and are worked out once.
  const bool depended = std::exchange(depends_on_layer_, false);
  RuleValue result = value(rule->second);
  (depends_on_layer_ ? of_layer_ : of_model_)[name] = result;
  depends_on_layer_ |= depended;
  return result;
}

RuleValue RuleValues::value(const FamilyRule& rule) {
  switch (rule.kind) {
    case FamilyRule::kNumber:
      return {rule.number};
    case FamilyRule::kWord:
      return {0, rule.text};
    case FamilyRule::kName:
      return value(rule.text);
    case FamilyRule::kKey:
      break;
    case FamilyRule::kOperator:
      return call(rule);
  }
  RuleValue result = key_value(rule);
  if (rule.sign == '#' && (result.word || result.number < 1)) {
    fail(result.key, fmt::format("expected a whole number from 1 to {}, not {}", kLargestSize,
                                 spelling_of(result)));
  }
  return result;
}

Size RuleValues::number(const RuleValue& value) const {
  if (value.word) {
    fail(value.key,
         fmt::format("expected a whole number up to {}, not {}", kLargestSize, spelling_of(value)));
  }
  return value.number;
}

bool RuleValues::is_true(const RuleValue& value) const {
  if (value.word && !value.key.empty()) {
    fail(value.key, "expected true, false or a whole number, not " + spelling_of(value));
  }
  return value.word || value.number != 0;
}

void RuleValues::fail(std::string_view key, std::string_view message) const {
  throw Error("{}: {}", config_.spelt(key), message);
}

// The key under any of its names; an override comes first, and one that is null last.
const RuleValues::Entry* RuleValues::find(const std::string& key) {
  Strings names;
  if (config_.has_keys_by_layer) {
    depends_on_layer_ = true;
    names.push_back(fmt::format("per_layer_config.{}.{}", index_, key));
  }
  names.push_back(key);
  if (const auto others = family_.aliases.find(key); others != family_.aliases.end()) {
    append(names, others->second);
  }
  std::stable_partition(
      names.begin() + (config_.has_keys_by_layer ? 1 : 0), names.end(),
      [&](auto& name) { return std::ranges::count(config_.overridden, name) > 0; });
  const Entry* found = nullptr;
  for (const std::string& name : names) {
    const auto entry = config_.keys.find(name);
    if (entry == config_.keys.end()) continue;
    if (entry->second.kind == ConfigValue::kUnclear) fail(name, entry->second.text);
    found = &*entry;
    if (entry->second.kind != ConfigValue::kNull) break;
  }
  return found;
}

const RuleValues::Entry* RuleValues::find_set(const std::string& key) {
  const Entry* entry = find(key);
  return entry != nullptr && entry->second.kind != ConfigValue::kNull ? entry : nullptr;
}

RuleValue RuleValues::key_value(const FamilyRule& rule) {
  const Entry* entry = find(rule.text);
  if (entry == nullptr || entry->second.kind == ConfigValue::kNull) {
    return default_value(rule, entry != nullptr);
  }
  if (!rule.operands.empty()) return item(*entry, number(value(rule.operands[0])));
  const bool is_list = entry->second.kind == ConfigValue::kList;
  return scalar_value(is_list ? "a list" : entry->second.text, entry->first);
}

RuleValue RuleValues::default_value(const FamilyRule& rule, bool is_null) {
  const std::string& key = rule.text;
  const bool is_omitted = !config_.path.empty() && family_.omitted.contains(key);
  const auto& defaults = is_omitted ? family_.omitted : family_.defaults;
  const auto fallback = defaults.find(key);
  if (rule.sign == '@' && (is_null || fallback == defaults.end())) return {};
  if (fallback == defaults.end() || fallback->second.text == "required") {
    if (is_null) fail(key, "expected a value, not null");
    if (config_.are_flags) {
      fail(key, "this argument is missing; if a tokenizer or another file gives it, override it");
    }
    const auto others = family_.aliases.find(key);
    fail(key, others == family_.aliases.end()
                  ? "this key is missing"
                  : "this key is missing; other names for it: " + join(others->second, ", "));
  }
  RuleValue result = value(fallback->second);
  result.key = key;
  if (result.number > 0 && fallback->second.text != "flag") {
    const std::string line = fmt::format("{} = {}", key, result.number);
    if (std::ranges::count(defaults_, line) == 0) defaults_.push_back(line);
  }
  return result;
}

// Of a list, or a letter of a pattern. A number stands for a list of itself.
RuleValue RuleValues::item(const Entry& entry, Size index) const {
  const auto& [key, held] = entry;
  const bool is_list = held.kind == ConfigValue::kList;
  if (!is_list && parse_decimal(held.text)) return scalar_value(held.text, key);
  const std::size_t length = is_list ? held.items.size() : held.text.size();
  if (index < 0 || std::cmp_greater_equal(index, length)) {
    fail(key, fmt::format("it lists {}, but the model has more", counted(length, "layer")));
  }
  return scalar_value(is_list ? held.items[index] : held.text.substr(index, 1), key);
}

RuleValue RuleValues::one_of(const FamilyRule& rule) {
  RuleValue given = value(rule.operands[0]);
  Strings allowed;
  for (const FamilyRule& operand : std::span(rule.operands).subspan(1)) {
    RuleValue other = value(operand);
    if (are_same(given, other)) return other;
    allowed.push_back(spelling_of(other));
  }
  fail(given.key, fmt::format("'{}' is none of {}", spelling_of(given), join(allowed, ", ")));
}

RuleValue RuleValues::call_on_key(const FamilyRule& rule) {
  const std::string& name = rule.text;
  const Entry* entry = find_set(rule.operands[0].text);
  if (name == "same") {
    RuleValue right = value(rule.operands[1]);
    if (entry == nullptr || are_same(key_value(rule.operands[0]), right)) return right;
    fail(entry->first,
         fmt::format("this family has {} here; describe the model in TOML", spelling_of(right)));
  }
  if (entry == nullptr) return {};
  const auto& [key, held] = *entry;
  const bool is_list = held.kind == ConfigValue::kList;
  if (name == "has") return {1};
  if (name == "is_list") return flag_value(is_list);
  if (name == "length") return {static_cast<Size>(is_list ? held.items.size() : held.text.size())};
  if (name == "bits") return {bits_of_dtype(held.text).value_or(0)};
  if (name == "refuse") {
    if (is_switched_on(held)) fail(key, "this is not counted; describe the model in TOML");
    return {};
  }
  if (name != "lists") throw std::logic_error("a family calls the unknown function " + name);
  const Size wanted = number(value(rule.operands[1]));
  return flag_value(std::ranges::any_of(
      is_list ? held.items : split(held.text, ','),
      [&](const std::string& text) { return number(scalar_value(text, entry->first)) == wanted; }));
}

RuleValue RuleValues::call(const FamilyRule& rule) {
  const std::string& name = rule.text;
  const auto operand = [&](std::size_t place) { return value(rule.operands.at(place)); };
  if (name == "?") return operand(is_true(operand(0)) ? 1 : 2);
  if (name == "!") return flag_value(!is_true(operand(0)));
  if (name == "&&" || name == "||") {
    RuleValue left = operand(0);
    return is_true(left) == (name == "||") ? left : operand(1);
  }
  if (name == "one_of") return one_of(rule);
  if (name.size() > 2 && name != "min" && name != "max") return call_on_key(rule);
  const RuleValue left = operand(0);
  const RuleValue right = operand(1);
  if (name == "==" || name == "!=") return flag_value(are_same(left, right) == (name == "=="));
  return {calculate(name, number(left), number(right))};
}

}  // namespace flopgate
