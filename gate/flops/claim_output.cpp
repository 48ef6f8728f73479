#include <algorithm>

#include "flops/claim.hpp"
#include "flops/exact.hpp"
#include "flops/json_text.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

void add_components(const rapidjson::Value& object, ModelClaim& claim) {
  for (const auto& member : object.GetObject()) {
    const std::string key = lower_case(trim(spelling_of(member.name)));
    const auto is_named = [&](Component component) { return name_of(component) == key; };
    const auto* component = std::ranges::find_if(kComponents, is_named);
    if (component == kComponents.end()) continue;
    const std::string number(trim(spelling_of(member.value)));
    if (!parse_decimal(number)) {
      throw Error("its {} is no number: {}", key, last_lines(number, 1));
    }
    if (!claim.emplace(*component, number).second) throw Error("it gives {} twice", key);
  }
}

}  // namespace

ModelClaim parse_claim(std::string_view output) {
  ModelClaim claim;
  std::string fault;
  // Frameworks log to standard output as they load, so any line may be the one that starts it.
  for (std::string_view rest = trim(checked_json_text(output)); !rest.empty(); rest = trim(rest)) {
    if (!rest.starts_with('{')) {
      rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
      continue;
    }
    const LeadingJson json = parse_leading_json(rest);
    if (json.fault.empty()) add_components(json.value, claim);
    if (!json.fault.empty()) fault = "; its JSON is broken: " + json.fault;
    rest.remove_prefix(std::max<std::size_t>(json.end, 1));
  }
  if (claim.empty()) {
    throw Error("it printed no JSON object with attention, weights or total{}", fault);
  }
  return claim;
}

}  // namespace flopgate
