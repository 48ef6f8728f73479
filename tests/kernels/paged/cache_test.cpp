#include <stdexcept>

#include "marks.hpp"
#include "refusals.hpp"

namespace flopgate::attention::test {
namespace {

using Requests = std::vector<RequestId>;

struct Calls {
  int writes = 0, saves = 0, restores = 0;
  bool fail = false;
};

/// Counts the store's transfers, and fails them on demand.
class WatchedStore final : public PageStore {
 public:
  WatchedStore(const StoreLayout& layout, Calls& calls)
      : store_(make_store(layout)), calls_(calls) {}

  const StoreLayout& layout() const override { return store_->layout(); }
  PagePool pool(std::int64_t layer) const override { return store_->pool(layer); }
  void write(std::int64_t layer, std::span<const std::int64_t> slots, const InputView& k,
             const InputView& v) override {
    count(calls_.writes);
    store_->write(layer, slots, k, v);
  }
  std::unique_ptr<SavedPages> save(std::span<const std::int32_t> pages) override {
    count(calls_.saves);
    return store_->save(pages);
  }
  void restore(const SavedPages& saved, std::span<const std::int32_t> pages) override {
    count(calls_.restores);
    store_->restore(saved, pages);
  }

 private:
  void count(int& calls) const {
    if (calls_.fail) throw std::runtime_error("the transfer failed");
    ++calls;
  }

  std::unique_ptr<PageStore> store_;
  Calls& calls_;
};

/// A cache with pages of 4 tokens.
struct Rig {
  explicit Rig(std::int64_t pages, std::int64_t layers = 1)
      : layout(small_layout(pages, layers)), cache(std::make_unique<WatchedStore>(layout, calls)) {}

  void append(RequestId request, const Marks& marks, std::int64_t layer = 0) {
    const MarkedTokens tokens(layout, marks);
    cache.append(layer, Requests{request}, std::ssize(marks), tokens.k, tokens.v);
  }

  /// Admits the tokens from `first` on, and writes the uncached ones, marked with themselves.
  Admission prefill(Token first, std::int64_t count) {
    const Admission admission = cache.admit(counting<Token>(first, count)).value();
    append(admission.request,
           counting(first + admission.cached_tokens, count - admission.cached_tokens));
    return admission;
  }

  /// The cached tokens that a prompt finds.
  std::int64_t probe(const std::vector<Token>& prompt, std::uint64_t scope = 0) {
    const Admission admission = cache.admit(prompt, scope).value();
    cache.release(admission.request);
    return admission.cached_tokens;
  }

  Marks marks(RequestId request) const { return marks_of(cache, 0, Requests{request}).front(); }

  Calls calls;
  StoreLayout layout;
  KvCache cache;
};

TEST_CASE("a full pool refuses a request, and admits it after an offload") {
  Rig rig(4);
  const RequestId first = rig.prefill(100, 11).request;
  const CacheUsage before = rig.cache.usage();
  CHECK_FALSE(rig.cache.admit(counting<Token>(200, 16)));
  CHECK_FALSE(rig.cache.extend(first, counting<Token>(111, 6)));
  CHECK(rig.cache.usage() == before);

  rig.cache.offload(first);
  CHECK(rig.cache.usage() == CacheUsage{.cached_pages = 2, .free_pages = 2, .host_pages = 3});
  const RequestId second = rig.prefill(200, 16).request;
  CHECK_FALSE(rig.cache.restore(first));
  CHECK(rig.marks(second) == counting(200, 16));

  rig.cache.release(second);
  REQUIRE(rig.cache.restore(first));
  CHECK(rig.marks(first) == counting(100, 11));
  CHECK(rig.calls.saves == 1);
  CHECK(rig.calls.restores == 1);
}

TEST_CASE("requests share the full pages of a prefix, but never the last token") {
  Rig rig(8);
  rig.prefill(0, 10);
  const Admission second = rig.prefill(0, 14);
  CHECK(second.cached_tokens == 8);
  CHECK(rig.cache.usage().held_pages == 5);
  CHECK(rig.marks(second.request) == counting(0, 14));
  CHECK(rig.probe(counting<Token>(0, 8)) == 4);
  CHECK(rig.probe({0, 1, 2, 3, 4, 5, 6, -7, 8}) == 4);
  CHECK(rig.probe(counting<Token>(4, 9)) == 0);
  CHECK(rig.probe(counting<Token>(0, 9), 1) == 0);
}

TEST_CASE("a page is shared only once every layer has all of it") {
  Rig rig(4, 2);
  const std::vector<Token> prompt = counting<Token>(0, 5);
  const RequestId request = rig.cache.admit(prompt).value().request;
  CHECK(rig.probe(prompt) == 0);
  rig.append(request, counting(0, 5), 0);
  rig.append(request, counting(0, 3), 1);
  CHECK(rig.probe(prompt) == 0);
  rig.append(request, {3}, 1);
  CHECK(rig.probe(prompt) == 4);
}

TEST_CASE("the least recently used prefix is evicted, from its end") {
  Rig rig(6);
  rig.cache.release(rig.prefill(100, 8).request);
  rig.cache.release(rig.prefill(200, 8).request);
  CHECK(rig.probe(counting<Token>(100, 9)) == 8);
  CHECK(rig.probe(counting<Token>(300, 12)) == 0);
  CHECK(rig.probe(counting<Token>(100, 9)) == 8);
  CHECK(rig.probe(counting<Token>(200, 9)) == 4);
}

TEST_CASE("repeating a prompt does not fill the pool with copies") {
  Rig rig(8);
  for (int i = 0; i < 5; ++i) rig.cache.release(rig.prefill(0, 8).request);
  CHECK(rig.cache.usage() == CacheUsage{.cached_pages = 2, .free_pages = 6});
}

TEST_CASE("an offload leaves shared pages to the others, and a restore shares them again") {
  Rig rig(4);
  const RequestId first = rig.prefill(0, 9).request, second = rig.prefill(0, 10).request;
  rig.cache.offload(first);
  CHECK(rig.cache.usage() == CacheUsage{.held_pages = 3, .free_pages = 1, .host_pages = 3});
  rig.cache.release(rig.prefill(500, 4).request);
  CHECK(rig.marks(second) == counting(0, 10));

  rig.cache.offload(second);
  rig.cache.release(rig.prefill(600, 16).request);
  REQUIRE(rig.cache.restore(second));
  REQUIRE(rig.cache.restore(first));
  CHECK(rig.cache.usage() == CacheUsage{.held_pages = 4});
  CHECK(rig.marks(first) == counting(0, 9));
  CHECK(rig.marks(second) == counting(0, 10));
}

TEST_CASE("a restored request gets its own bits, not another's for the same tokens") {
  Rig rig(4);
  const RequestId first = rig.prefill(0, 5).request;
  rig.cache.offload(first);
  rig.cache.release(rig.prefill(100, 16).request);
  const RequestId second = rig.cache.admit(counting<Token>(0, 5)).value().request;
  rig.append(second, counting(900, 5));
  REQUIRE(rig.cache.restore(first));
  CHECK(rig.marks(first) == counting(0, 5));
  CHECK(rig.marks(second) == counting(900, 5));
}

TEST_CASE("a batch is appended in one write where its strides allow") {
  Rig rig(4);
  const Requests requests{rig.cache.admit(counting<Token>(0, 5)).value().request,
                          rig.cache.admit(counting<Token>(9, 5)).value().request};
  const auto writes_of = [&](const Marks& marks, Order order) {
    const MarkedTokens tokens(rig.layout, marks, 2, order);
    rig.calls = {};
    rig.cache.append(0, requests, std::ssize(marks) / 2, tokens.k, tokens.v);
    return rig.calls.writes;
  };
  CHECK(writes_of({0, 10}, Order::head_major) == 1);
  CHECK(writes_of({1, 2, 11, 12}, Order::token_major) == 1);
  CHECK(writes_of({3, 4, 13, 14}, Order::head_major) == 2);
  CHECK(marks_of(rig.cache, 0, requests) == std::vector{counting(0, 5), counting(10, 5)});
}

TEST_CASE("a failed transfer loses nothing") {
  Rig rig(3);
  const RequestId request = rig.prefill(0, 6).request;
  REQUIRE(rig.cache.extend(request, counting<Token>(6, 2)));
  rig.calls.fail = true;
  CHECK_THROWS_AS(rig.append(request, {6, 7}), std::runtime_error);
  CHECK_THROWS_AS(rig.cache.offload(request), std::runtime_error);
  CHECK(rig.marks(request) == counting(0, 6));

  rig.calls.fail = false;
  rig.cache.offload(request);
  rig.calls.fail = true;
  CHECK_THROWS_AS(rig.cache.restore(request), std::runtime_error);
  CHECK(rig.cache.usage().held_pages == 0);
  rig.calls.fail = false;
  REQUIRE(rig.cache.restore(request));
  CHECK(rig.marks(request) == counting(0, 6));
}

TEST_CASE("a call that does not fit the cache is refused, and changes nothing") {
  Rig rig(4);
  KvCache& cache = rig.cache;
  const RequestId roomy = cache.admit(counting<Token>(0, 4)).value().request;
  const RequestId full = rig.prefill(10, 2).request, away = rig.prefill(20, 2).request;
  const RequestId gone = rig.prefill(30, 2).request;
  cache.offload(away);
  cache.release(gone);
  const CacheUsage before = cache.usage();

  const MarkedTokens two(rig.layout, {1, 2}, 2);
  const auto append = [&](std::int64_t layer, const Requests& requests, std::int64_t tokens) {
    return [=, &cache, &two] { cache.append(layer, requests, tokens, two.k, two.v); };
  };
  check_refusal("request 2 has room for 0 more tokens", append(0, {roomy, full}, 1));
  check_refusal("request 1 is listed twice", append(0, {roomy, roomy}, 1));
  check_refusal("request 3 is offloaded", append(0, {roomy, away}, 1));
  check_refusal("layer is 1", append(1, {roomy}, 2));
  check_refusal("tokens is -1", append(0, {roomy}, -1));
  check_refusal("k [1][2][3][16]", append(0, {roomy}, 3));
  check_refusal("layer is -1", [&] { cache.pages(-1, {}); });
  check_refusal("is offloaded", [&] { cache.pages(0, Requests{away}); });
  check_refusal("is offloaded", [&] { cache.offload(away); });
  check_refusal("is offloaded", [&] { return cache.extend(away, {}); });
  check_refusal("is not offloaded", [&] { return cache.restore(full); });
  check_refusal("request 4 is unknown, or was released", [&] { cache.release(gone); });
  check_refusal("the store is null", [] { return KvCache(nullptr); });
  CHECK(cache.usage() == before);
  CHECK(rig.marks(roomy).empty());
}

}  // namespace
}  // namespace flopgate::attention::test
