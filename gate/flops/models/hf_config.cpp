#include "flops/models/hf_config.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>

#include "flops/exact.hpp"
#include "flops/models/model_file.hpp"

namespace flopgate {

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

HfConfig::HfConfig(const rapidjson::Value& object, std::string path)
    : object_(&object), path_(std::move(path)) {}

bool HfConfig::has(std::string_view key) const {
  const rapidjson::Value* value = find(key);
  return value != nullptr && !value->IsNull();
}

HfConfig HfConfig::inner_or_self(std::string_view key) const {
  if (!has(key)) return *this;
  if (!required(key).IsObject()) fail(key, "expected an object");
  return HfConfig(required(key), fmt::format("{}{}.", path_, key));
}

std::string HfConfig::text(std::string_view key) const {
  return spelling_of(required(key));
}

Strings HfConfig::texts(std::string_view key) const {
  Strings values;
  for (const rapidjson::Value& item : list(key)) values.push_back(spelling_of(item));
  return values;
}

bool HfConfig::flag(std::string_view key) const {
  if (!has(key)) return false;
  if (!required(key).IsBool()) fail(key, "expected true or false, without quotes");
  return required(key).GetBool();
}

Size HfConfig::size(std::string_view key, Size least) const {
  return whole(key, required(key), least, kLargestSize);
}

std::optional<Size> HfConfig::size_or_null(std::string_view key, Size least) const {
  if (find(key) == nullptr) fail(key, "this key is missing; it is null for a model without one");
  return has(key) ? std::optional(size(key, least)) : std::nullopt;
}

Size HfConfig::size_or(std::string_view key, Size fallback) {
  if (has(key)) return size(key);
  defaults_.push_back(fmt::format("{} = {}", key, fallback));
  return fallback;
}

std::vector<Size> HfConfig::sizes(std::string_view key, Size most) const {
  std::vector<Size> values;
  if (!has(key)) return values;
  for (const rapidjson::Value& item : list(key)) values.push_back(whole(key, item, 0, most));
  return values;
}

void HfConfig::fail(std::string_view key, std::string_view message) const {
  throw Error("{}{}: {}", path_, key, message);
}

const rapidjson::Value* HfConfig::find(std::string_view key) const {
  const rapidjson::Value* found = nullptr;
  for (const auto& member : object_->GetObject()) {
    if (std::string_view(member.name.GetString(), member.name.GetStringLength()) != key) continue;
    if (found != nullptr) fail(key, "this key is there twice");
    found = &member.value;
  }
  return found;
}

const rapidjson::Value& HfConfig::required(std::string_view key) const {
  const rapidjson::Value* value = find(key);
  if (value == nullptr) fail(key, "this key is missing");
  return *value;
}

rapidjson::Value::ConstArray HfConfig::list(std::string_view key) const {
  if (!required(key).IsArray()) fail(key, "expected a list");
  return required(key).GetArray();
}

Size HfConfig::whole(std::string_view key, const rapidjson::Value& value, Size least,
                     Size most) const {
  const std::string spelling = spelling_of(value);
  const auto number = parse_decimal(spelling);
  if (!number || denominator(*number) != 1 || *number < least || *number > most) {
    fail(key, fmt::format("expected a whole number from {} to {}, not {}", least, most,
                          last_lines(spelling, 1)));
  }
  return numerator(*number).convert_to<Size>();
}

}  // namespace flopgate
