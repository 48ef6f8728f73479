#include "flops/claims/claim.hpp"

#include <cstdlib>
#include <set>

#include "flops/claims/mistakes.hpp"
#include "flops/configs/hf_config.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

// A calculator that works in doubles can come no closer than the nearest one.
bool is_nearest_double(const std::string& written, const Count& count) {
  return written.find_first_of(".eE") != std::string::npos &&
         std::strtod(written.c_str(), nullptr) == count.to_double();
}

Integer longest_document(const std::vector<Workload>& workloads) {
  Integer longest = 0;
  for (const Workload& workload : workloads) {
    if (workload.documents.empty()) longest = std::max(longest, integer_of(workload.seq));
    for (const Count& length : workload.documents) longest = std::max(longest, integer_of(length));
  }
  return longest;
}

void add_components(const rapidjson::Value& object, const std::vector<Component>& sizes,
                    ModelClaim& claim) {
  for (const auto& member : object.GetObject()) {
    const std::string key = lower_case(trim(spelling_of(member.name)));
    const std::optional<Component> component = component_named(key);
    if (!component || (is_size(*component) && std::ranges::count(sizes, *component) == 0)) continue;
    const std::string number(trim(spelling_of(member.value)));
    if (!parse_decimal(number)) {
      throw Error("its {} is no number: {}", key, last_lines(number, 1));
    }
    if (!claim.emplace(*component, number).second) throw Error("it gives {} twice", key);
  }
}

// A total that sums two mistakes can match a third by chance, which its parts then contradict.
bool parts_show(const std::string& mistake, const std::vector<ClaimFinding>& parts) {
  const auto after_name = [](const std::string& text) {
    return text.substr(std::min(text.find(' '), text.size()));
  };
  return parts.size() < 2 || std::ranges::any_of(parts, [&](const ClaimFinding& part) {
           return after_name(part.mistake) == after_name(mistake);
         });
}

}  // namespace

std::vector<ClaimFinding> judge_claim(const ModelClaim& claim, const Model& model,
                                      const Workload& workload, double tolerance) {
  const ModelFlops flops = count_flops(model, workload);
  // By way of its digits, so that 0.1% is one thousandth and not the double next to it.
  const Rational share = parse_decimal(fmt::format("{:.15g}", tolerance)).value();
  std::vector<ClaimFinding> findings;
  for (const auto& [component, written] : claim) {
    const ClaimedFigure figure{component, parse_decimal(written).value(), share};
    const Integer right = integer_of(flops.of(component));
    ClaimFinding finding{.component = component, .analytical = count_of(right)};
    if (figure.value >= 0) finding.claimed = count_of(floor_of(figure.value + Rational(1) / 2));
    finding.ratio = std::strtod(written.c_str(), nullptr) / finding.analytical.to_double();
    finding.holds = figure.matches(right) || is_nearest_double(written, finding.analytical);
    if (!finding.holds && !is_size(component)) finding.mistake = diagnose(figure, model, workload);
    if (component == Component::kTotal && !parts_show(finding.mistake, findings))
      finding.mistake.clear();
    findings.push_back(std::move(finding));
  }
  return findings;
}

Strings short_length_warnings(const Model& model, const std::vector<Workload>& workloads) {
  const Integer longest = longest_document(workloads);
  std::set<Mask> unpassed;
  for (const LayerKind& kind : model.layers) {
    if (kind.layer.mask.keys >= longest) unpassed.insert(kind.layer.mask);
  }
  Strings warnings;
  for (const Mask& mask : unpassed) {
    warnings.push_back(fmt::format(
        "no listed length passes the model's {} tokens, so a count that takes those layers for "
        "global ones cannot be seen; add a length such as {}",
        describe(mask), mask.keys * 5 / 2));
  }
  return warnings;
}

ModelClaim parse_claim(std::string_view output, const std::vector<Component>& sizes) {
  ModelClaim claim;
  std::string fault;
  // Frameworks log to standard output as they load, so any line may be the one that starts it.
  for (std::string_view rest = trim(checked_json_text(output)); !rest.empty(); rest = trim(rest)) {
    if (!rest.starts_with('{')) {
      rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
      continue;
    }
    const LeadingJson json = parse_leading_json(rest);
    if (json.fault.empty()) add_components(json.value, sizes, claim);
    if (!json.fault.empty()) fault = "; its JSON is broken: " + json.fault;
    rest.remove_prefix(std::max<std::size_t>(json.end, 1));
  }
  if (claim.empty()) {
    throw Error("it printed no JSON object with attention, weights or total{}", fault);
  }
  return claim;
}

}  // namespace flopgate
