// Hugging Face configs, and JSON as Python writes it. Numbers stay text, since a count may pass
// 2^64.
#pragma once

#include <rapidjson/document.h>

#include "flops/configs/family.hpp"

namespace flopgate {

/// The JSON value that a text starts with.
struct LeadingJson {
  rapidjson::Document value;
  std::size_t end = 0;  ///< Where the value ends, or where it breaks.
  std::string fault;    ///< Why it breaks, if it does.
};

/// Drops a byte order mark; throws Error for UTF-16, and past the limit of size.
std::string_view checked_json_text(std::string_view text);

LeadingJson parse_leading_json(std::string_view text);

/// A string or a number as it is written; for any other value, what it is.
std::string spelling_of(const rapidjson::Value& value);

/// The text model of a config.json. Throws Error for an unknown type, with a draft description.
FamilyConfig hf_config(std::string_view text, const ConfigKeys& overrides);

}  // namespace flopgate
