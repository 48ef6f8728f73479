#include "flops/json_text.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>

#include "flops/model_file.hpp"
#include "text/error.hpp"

namespace flopgate {

std::string_view checked_json_text(std::string_view text) {
  if (text.size() > kLargestModelText) {
    throw Error("it is larger than the limit of {} MiB", kLargestModelText >> 20);
  }
  if (text.find('\0') < 4) throw Error("it holds zero bytes, as UTF-16 does; save it as UTF-8");
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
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

}  // namespace flopgate
