#include "report/json_field.hpp"

#include <cmath>

#include "text/error.hpp"
#include "text/printable.hpp"

namespace flopgate {

JsonField JsonField::operator[](const char* key) const {
  if (is_present() && !value_.isObject()) refuse("an object");
  return {value_[key], this, key, 0};
}

std::string JsonField::line() const {
  return printable(raw_text());
}

std::string JsonField::lines() const {
  return printable_lines(raw_text());
}

bool JsonField::flag() const {
  if (is_present() && !value_.isBool()) refuse("true or false");
  return value_.asBool();
}

double JsonField::number() const {
  if (!value_.isNumeric() || !std::isfinite(value_.asDouble())) refuse("a number");
  return value_.asDouble();
}

std::int64_t JsonField::integer(std::int64_t least, std::int64_t most) const {
  if (!value_.isInt64() || value_.asInt64() < least || value_.asInt64() > most) {
    refuse(fmt::format("a whole number from {} to {}", least, most));
  }
  return value_.asInt64();
}

void JsonField::refuse(std::string_view expected) const {
  throw Error("{} must be {}", parent_ == nullptr ? "it" : path(), expected);
}

std::string JsonField::path() const {
  if (parent_ == nullptr) return "";
  const std::string above = parent_->path();
  if (key_ == nullptr) return fmt::format("{}[{}]", above, index_);
  return above.empty() ? key_ : above + "." + key_;
}

std::string JsonField::raw_text() const {
  if (is_present() && !value_.isString()) refuse("a string");
  return value_.asString();
}

}  // namespace flopgate
