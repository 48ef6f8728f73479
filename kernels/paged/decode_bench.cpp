// Decoding from a page store, as a cache's user does. Each request's pages are scattered over it.
#include <memory>
#include <numeric>
#include <vector>

#include "bench/registry.hpp"
#include "flopgate/page_store.hpp"

namespace flopgate::attention::bench {
namespace {

class Decode : public Workload {
 public:
  explicit Decode(const Case& bench_case)
      : sample_(bench_case.paged_sample()),
        store_(make_page_store({sample_.pool, bench_case.dtype})),
        args_(sample_.args()) {
    const PoolShape& pool = sample_.pool;
    const std::int64_t elements = pool.kv_heads * pool.page_tokens * pool.head_dim;
    std::vector<std::int64_t> slots(pool.page_tokens);
    for (std::int64_t page = 0; page < pool.pages; ++page) {
      std::iota(slots.begin(), slots.end(), page * pool.page_tokens);
      store_->write(0, slots, sample_.k.slice(page * elements, elements).input(),
                    sample_.v.slice(page * elements, elements).input());
    }
    args_.pool = store_->pool(0);
  }

  void run() override { forward_paged(args_); }

  std::string consume_output() override {
    std::string fault = spot_check_paged(sample_);
    sample_.out.fill(reference::kNaN);
    return fault;
  }

 private:
  reference::PagedSample sample_;
  std::unique_ptr<PageStore> store_;
  PagedArgs args_;
};

constexpr Mask kCausal = Mask::causal();

// Each case is: pass, dtype, mask, batch, heads, KV heads, length, head size.
constexpr Case kCases[] = {
    // Short enough to time many times over, and to count.
    {Pass::decode, DType::f32, kCausal, 2, 8, 2, 1024, 128},
    {Pass::decode, DType::bf16, kCausal, 2, 8, 2, 1024, 128},
    {Pass::decode, DType::fp16, kCausal, 2, 4, 4, 1000, 64},
    {Pass::decode, DType::bf16, Mask::window(512), 4, 8, 1, 2000, 64},
    // The size at which speed is quoted.
    {Pass::decode, DType::f32, kCausal, 8, 32, 8, 4096, 128},
    {Pass::decode, DType::bf16, kCausal, 8, 32, 8, 4096, 128},
    {Pass::decode, DType::fp16, kCausal, 8, 32, 8, 4096, 128},
    {Pass::decode, DType::bf16, kCausal, 8, 32, 8, 4096, 64},
    {Pass::decode, DType::bf16, kCausal, 8, 8, 8, 4096, 128},
};

bool add_decode_cases() {
  for (const Case& one : kCases) {
    add_benchmark(
        {one.name(), one.flops(), one.bytes(), [one] { return std::make_unique<Decode>(one); }});
  }
  return true;
}

const bool kRegistered = add_decode_cases();

}  // namespace
}  // namespace flopgate::attention::bench
