// Offsets and page tables say where the kernels read, so each entry is checked.
#include "kernels/contract/checks.hpp"
#include "kernels/refusal_of.hpp"
#include "reference/paged_sample.hpp"

namespace flopgate::attention::test {
namespace {

using Lengths = std::vector<std::int64_t>;

struct ValidPacking {
  Sample sample = reference::random_packed_sample({1, 2, 1, 0, 0, 4, 4}, Lengths{2, 3, 1},
                                                  Lengths{4, 3, 2}, Mask::causal(), 1);

  std::string refusal() {
    return refusal_of([&] { forward(sample.forward_args()); }, sample.out);
  }
};

/// Five of seven pages of four tokens.
struct ValidTable {
  reference::PagedSample sample = reference::random_paged_sample(
      {0, 2, 1, GENERATE(1, 2), 0, 4, 4}, Lengths{9, 0, 8}, 4, Mask::causal(), 1);

  std::string refusal() {
    return refusal_of([&] { forward_paged(sample.args()); }, sample.out);
  }
};

}  // namespace

TEST_CASE_METHOD(ValidPacking, "offsets run from 0 to the length and never back") {
  CHECK(refusal() == "accepted");
  sample.key_offsets = {0, 4, 7, 8};
  CHECK_THAT(refusal(), has("key_offsets[3] is 8, but must be at least 9"));
  sample.key_offsets = {0, 4, 10, 9};
  CHECK_THAT(refusal(), has("key_offsets[2] is 10, but must be at most 9"));
  sample.query_offsets = {0, 3, 2, 6};
  CHECK_THAT(refusal(), has("query_offsets[2] is 2, but must be at least 3"));
  sample.query_offsets = {1, 2, 5, 6};
  CHECK_THAT(refusal(), has("query_offsets[0] is 1, but must be at most 0"));
  sample.shape.batch = 2;
  CHECK_THAT(refusal(), has("the batch of packed sequences is 2, but must be at most 1"));
  sample.key_offsets.clear();
  CHECK_THAT(refusal(), has("query_offsets has 4 entries, but key_offsets has 0"));
}

TEST_CASE_METHOD(ValidTable, "a page table must stay within its pool") {
  CHECK(refusal() == "accepted");
  sample.indices[4] = 7;
  CHECK_THAT(refusal(), has("indices[4] is 7, but must be at most 6"));
  sample.indices[0] = -1;
  CHECK_THAT(refusal(), has("indices[0] is -1, but must be at least 0"));
  sample.indptr = {0, 3, 3, 6};
  CHECK_THAT(refusal(), has("indptr[3] is 6, but must be at most 5"));
  sample.indptr = {0, 3, 2, 5};
  CHECK_THAT(refusal(), has("indptr[2] is 2, but must be at least 3"));
  sample.indptr = {0, 3, 5};
  CHECK_THAT(refusal(), has("indptr has 3 entries, but must have 4"));
}

TEST_CASE_METHOD(ValidTable, "a last page holds from one token to a page of them") {
  sample.last_page_len = {1, 0, 5};
  CHECK_THAT(refusal(), has("last_page_len[2] is 5, but must be at most 4"));
  sample.last_page_len = {1, 1, 4};
  CHECK_THAT(refusal(), has("last_page_len[1] is 1, but must be at most 0"));
  sample.last_page_len = {0, 0, 4};
  CHECK_THAT(refusal(), has("last_page_len[0] is 0, but must be at least 1"));
}

TEST_CASE_METHOD(ValidTable, "a pool's views must hold its pages") {
  sample.pool.pages = 8;
  CHECK_THAT(refusal(), has("k [8][1][4][4] needs 128 elements, but its view has 112"));
  sample.pool.page_tokens = 0;
  CHECK_THAT(refusal(), has("page_tokens is 0, but must be at least 1"));
}

TEST_CASE_METHOD(ValidTable, "no output may overwrite the page table") {
  sample.indices.resize(sample.out.size());
  PagedArgs args = sample.args();
  args.out.data = sample.indices.data();
  CHECK_THROWS_WITH(forward_paged(args), has("out overlaps indices"));
}

}  // namespace flopgate::attention::test
