#include "flops/models/workload.hpp"

#include <array>
#include <span>

#include "flops/exact.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 4> kPassWords = {"training", "forward", "decode", "prefill"};
constexpr std::array<std::string_view, 3> kConventionWords = {"exact", "area", "dense"};

std::ptrdiff_t place_among(std::span<const std::string_view> words, std::string_view text) {
  const auto found = std::ranges::find(words, lower_case(trim(text)));
  if (found == words.end()) {
    throw Error("\"{}\" is none of {}", text, join({words.begin(), words.end()}, ", "));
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
  Workload workload{.seq = length_of(request),
                    .documents = request.documents,
                    .patches = request.patches,
                    .prediction_layers = request.prediction_layers.value_or(Count()),
                    .weight_bits = request.weight_bits,
                    .cache_bits = request.cache_bits};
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
  if (workload.pass == Pass::kDecode && !workload.patches.empty()) {
    throw Error("a decoding step runs no vision tower; leave the patches out");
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

std::optional<int> bits_of_dtype(std::string_view text) {
  const std::string name = replace_all(lower_case(trim(text)), "torch.", "");
  for (const int bits : {4, 8, 16, 32, 64}) {
    for (const char* kind : {"float", "bfloat", "fp", "bf", "f", "int", "uint", "mxfp", "nvfp"}) {
      // What follows an underscore is a layout, as in float8_e4m3fn.
      if (name.substr(0, name.find('_')) == kind + std::to_string(bits)) return bits;
    }
  }
  return std::nullopt;
}

int parse_dtype(std::string_view text) {
  if (const auto bits = bits_of_dtype(text)) return *bits;
  throw Error("\"{}\" is no type of number, such as bfloat16, fp8 or int4", text);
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
