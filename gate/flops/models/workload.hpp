// What a model is run on, and the convention in which that is counted.
#pragma once

#include <vector>

#include "flops/count.hpp"

namespace flopgate {

enum class Pass { kTraining, kForward, kDecode, kPrefill };

/// How query-key pairs are counted: each that the mask leaves, the mask's area as a plane figure,
/// or all of them as if there were no mask.
enum class Convention { kExact, kArea, kDense };

struct Workload {
  Count seq{1};  ///< Tokens in a sequence; in decoding, the context with the new tokens.
  Count batch{1};
  Pass pass = Pass::kTraining;
  Convention pairs = Convention::kExact;
  std::vector<Count> documents;    ///< If any, the lengths packed into a sequence; they sum to seq.
  Count new_tokens{1};             ///< In decoding, for each sequence.
  std::vector<Count> patches;      ///< Of each image in a sequence.
  Count prediction_layers;         ///< Further tokens that are predicted.
  std::optional<int> weight_bits;  ///< In place of the model's.
  std::optional<int> cache_bits;

  bool operator==(const Workload&) const = default;
};

/// A workload as a user states it, in options or in keys.
struct WorkloadRequest {
  std::optional<Count> seq;
  std::optional<Count> batch;
  std::optional<Pass> pass;
  std::optional<Convention> pairs;
  std::vector<Count> documents;
  std::optional<Count> new_tokens;
  std::vector<Count> patches;
  std::optional<Count> prediction_layers;
  std::optional<int> weight_bits;
  std::optional<int> cache_bits;
};

/// Fills in the defaults; throws Error if there is no length, or the parts contradict each other.
Workload workload_of(const WorkloadRequest& request);

/// A whole number from 1 to 10^30, such as "8192", "32_768" or "1e15"; throws Error otherwise.
Count parse_amount(std::string_view text);

/// The bits of a number of a type such as "bfloat16", "fp8" or "int4"; nothing for other text.
std::optional<int> bits_of_dtype(std::string_view text);

/// The same; throws Error for other text.
int parse_dtype(std::string_view text);

/// The inverses of name_of, in any letter case; they throw Error for any other word.
Pass parse_pass(std::string_view text);
Convention parse_pairs(std::string_view text);

std::string_view name_of(Pass pass);
std::string_view name_of(Convention pairs);

}  // namespace flopgate
