// The cache's own work: taking a request in, and moving it to the host tier and back.
#include <cstring>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "bench/registry.hpp"
#include "flopgate/kv_cache.hpp"

namespace flopgate::attention::bench {
namespace {

constexpr std::int64_t kHeads = 8;
constexpr std::int64_t kChannels = 128;
constexpr std::int64_t kPageTokens = 16;
constexpr DType kDType = DType::bf16;
constexpr std::int64_t kRowBytes = kChannels * size_of(kDType);

/// A pool that one request fills.
class OneRequest : public Workload {
 public:
  explicit OneRequest(std::int64_t length)
      : cache_(make_page_store(
            {{length / kPageTokens, kPageTokens, kHeads, kChannels, kChannels}, kDType})),
        prompt_(length),
        k_(reference::Buffer::random(kDType, kHeads * length * kChannels, 1)),
        v_(reference::Buffer::random(kDType, kHeads * length * kChannels, 2)) {
    std::iota(prompt_.begin(), prompt_.end(), 0);
    prefill();
  }

 protected:
  /// Each time in a new scope, so that the cached pages are evicted instead of shared.
  void prefill() {
    request_ = cache_.admit(prompt_, ++scope_).value().request;
    cache_.append(0, {&request_, 1}, std::ssize(prompt_), k_.input(), v_.input());
  }

  /// Has another request take every page, and overwrite it if `overwrite`.
  void evict(bool overwrite) {
    const RequestId other = cache_.admit(prompt_, ++scope_).value().request;
    if (overwrite) cache_.append(0, {&other, 1}, std::ssize(prompt_), v_.input(), k_.input());
    cache_.release(other);
  }

  std::string fault() const {
    const PagePool pool = cache_.pool(0);
    return holds(pool.k, k_) && holds(pool.v, v_) ? "" : "the pages differ from what was appended";
  }

  KvCache cache_;
  RequestId request_{};

 private:
  bool holds(const InputView& pool, const reference::Buffer& source) const {
    const PageLists lists = cache_.pages(0, {&request_, 1});
    const std::int64_t length = std::ssize(prompt_);
    for (std::int64_t row = 0; row < kHeads * length; ++row) {
      const std::int64_t token = row % length;
      const std::int64_t at = lists.indices.at(token / kPageTokens) * pool.strides->batch +
                              row / length * pool.strides->head +
                              token % kPageTokens * pool.strides->token;
      if (std::memcmp(static_cast<const std::byte*>(pool.data) + at * size_of(kDType),
                      &source.bytes()[row * kRowBytes], kRowBytes) != 0) {
        return false;
      }
    }
    return true;
  }

  std::vector<Token> prompt_;
  reference::Buffer k_, v_;
  std::uint64_t scope_ = 0;
};

/// Releases the request, admits it again and appends it, to other pages than before.
class Append : public OneRequest {
 public:
  using OneRequest::OneRequest;

  void run() override {
    cache_.release(request_);
    prefill();
  }

  std::string consume_output() override { return fault(); }
};

/// Offloads the request, has its pages evicted, and restores it.
class Offload : public OneRequest {
 public:
  using OneRequest::OneRequest;

  void run() override { round_trip(false); }

  std::string consume_output() override {
    // Pages that nobody overwrote would be right without any copy.
    round_trip(true);
    return refused_ ? "the request was not restored" : fault();
  }

 private:
  void round_trip(bool overwrite) {
    if (refused_) return;
    cache_.offload(request_);
    evict(overwrite);
    refused_ = !cache_.restore(request_);
  }

  bool refused_ = false;
};

template <typename Work>
void add(const std::string& verb, std::int64_t copies, std::int64_t length) {
  const std::string name = verb + "/bf16/kv:" + std::to_string(kHeads) +
                           "/s:" + std::to_string(length) + "/d:" + std::to_string(kChannels) +
                           "/p:" + std::to_string(kPageTokens);
  add_benchmark({name, 0, copies * 2 * kHeads * length * kRowBytes,
                 [length] { return std::make_unique<Work>(length); }});
}

bool add_cache_cases() {
  for (const std::int64_t length : {512, 4096}) {
    add<Append>("append", 1, length);
    add<Offload>("offload", 2, length);
  }
  return true;
}

const bool kRegistered = add_cache_cases();

}  // namespace
}  // namespace flopgate::attention::bench
