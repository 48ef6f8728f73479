#include "flops/claim.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "flops/diagnosis.hpp"
#include "flops/products.hpp"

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

}  // namespace

std::vector<ClaimFinding> judge_claim(const ModelClaim& claim, const Model& model,
                                      const Workload& workload, double tolerance) {
  const std::vector<Product> products = products_of(model, workload);
  // By way of its digits, so that 0.1% is one thousandth and not the double next to it.
  const Rational share = parse_decimal(fmt::format("{:.15g}", tolerance)).value();
  std::vector<ClaimFinding> findings;
  for (const auto& [component, written] : claim) {
    const ClaimedFigure figure{component, parse_decimal(written).value(), share};
    const Integer right = sum_of(products, component);
    ClaimFinding finding{.component = component, .analytical = count_of(right)};
    if (figure.value >= 0) finding.claimed = count_of(floor_of(figure.value + Rational(1) / 2));
    finding.ratio = std::strtod(written.c_str(), nullptr) / finding.analytical.to_double();
    finding.holds = figure.matches(right) || is_nearest_double(written, finding.analytical);
    if (!finding.holds) finding.mistake = diagnose(figure, model, workload);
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

}  // namespace flopgate
