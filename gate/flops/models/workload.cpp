#include "flops/models/workload.hpp"

#include <array>

#include "flops/exact.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

// In the order of their enumerations.
using ThreeWords = std::array<std::string_view, 3>;
constexpr ThreeWords kPassWords = {"training", "forward", "decode"};
constexpr ThreeWords kConventionWords = {"exact", "area", "dense"};

std::ptrdiff_t place_among(const ThreeWords& words, std::string_view text) {
  const auto* found = std::ranges::find(words, lower_case(trim(text)));
  if (found == words.end()) {
    throw Error("\"{}\" is none of {}, {}, {}", text, words[0], words[1], words[2]);
  }
  return found - words.begin();
}

Count length_of(const WorkloadRequest& request) {
  if (request.documents.empty()) {
    if (!request.seq) throw Error("there is no length; give seq, or the lengths of documents");
    return *request.seq;
  }
  Integer sum = 0;
  for (const Count& document : request.documents) sum += integer_of(document);
  if (request.seq && integer_of(*request.seq) != sum) {
    throw Error("the documents sum to {} tokens, but seq is {}; leave seq out", sum.str(),
                request.seq->digits());
  }
  return count_of(sum);
}

}  // namespace

Workload workload_of(const WorkloadRequest& request) {
  Workload workload{.seq = length_of(request), .documents = request.documents};
  workload.batch = request.batch.value_or(workload.batch);
  workload.pass = request.pass.value_or(workload.pass);
  workload.pairs = request.pairs.value_or(workload.pairs);
  workload.new_tokens = request.new_tokens.value_or(workload.new_tokens);
  if (workload.pass != Pass::kDecode && request.new_tokens) {
    throw Error("new tokens are for decoding; set the pass to decode");
  }
  if (workload.pass == Pass::kDecode && !workload.documents.empty()) {
    throw Error("decoding continues one document; give its context as seq");
  }
  if (integer_of(workload.new_tokens) > integer_of(workload.seq)) {
    throw Error("{} new tokens do not fit seq = {}, which is the context with the new tokens",
                workload.new_tokens.digits(), workload.seq.digits());
  }
  return workload;
}

Count parse_amount(std::string_view text) {
  const auto value = parse_decimal(replace_all(trim(text), "_", ""));
  // Too many digits for parse_decimal(), in the number or in its exponent.
  const std::string_view power = trim(text).substr(trim(text).find_last_of("eE+") + 1);
  if (!value && all_digits(power) && power.size() > 3 && !trim(text).starts_with('-')) {
    throw Error("{:.40} is past the limit of 1e30", text);
  }
  if (!value || denominator(*value) != 1 || *value < 1) {
    throw Error("\"{}\" is no whole number of at least 1; write it in digits, such as 32768", text);
  }
  if (numerator(*value) > pow(Integer(10), 30)) throw Error("{} is past the limit of 1e30", text);
  return count_of(numerator(*value));
}

Pass parse_pass(std::string_view text) {
  return static_cast<Pass>(place_among(kPassWords, text));
}

Convention parse_pairs(std::string_view text) {
  return static_cast<Convention>(place_among(kConventionWords, text));
}

std::string_view name_of(Pass pass) {
  return kPassWords.at(static_cast<std::size_t>(pass));
}

std::string_view name_of(Convention pairs) {
  return kConventionWords.at(static_cast<std::size_t>(pairs));
}

}  // namespace flopgate
