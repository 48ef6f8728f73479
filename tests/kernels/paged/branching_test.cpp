// Forks, truncation, dropped pages and the host tier's limit, against what each request must read.
#include <map>
#include <random>
#include <set>
#include <string>

#include "marks.hpp"
#include "refusals.hpp"

namespace flopgate::attention::test {
namespace {

/// A token's mark follows from its layer and all tokens up to it, so a page that is wrongly shared,
/// overwritten or reused shows.
class BranchingWalk {
 public:
  static constexpr std::int64_t kHostPages = 4;

  BranchingWalk(const StoreLayout& layout, unsigned seed, std::map<std::string, int>& seen)
      : layout_(layout),
        cache_(make_store(layout), {.host_pages = kHostPages}),
        random_(seed),
        seen_(seen) {}

  void step() {
    if (requests_.empty() || (requests_.size() < 6 && below(8) == 0)) return admit();
    const RequestId id = std::next(requests_.begin(), below(std::ssize(requests_)))->first;
    const std::int64_t choice = below(20);
    if (choice < 2) return release(id);
    if (requests_[id].offloaded) return restore(id);
    if (choice < 9) return append();
    if (choice < 11) return extend(id);
    if (choice < 14) return fork(id);
    if (choice < 17) return truncate(id);
    if (choice < 19) return drop(id);
    offload(id);
  }

  void compare() {
    std::int64_t host_pages = 0, most_held = 0;
    std::set<std::int32_t> written_pages;
    for (const auto& [id, request] : requests_) {
      if (request.offloaded) {
        host_pages += saved_pages(request);
        continue;
      }
      most_held += pages_for(std::ssize(request.tokens)) - request.dropped;
      for (std::int64_t layer = 0; layer < layout_.layers; ++layer) {
        Marks expected = marks(request, layer, 0, request.written[layer]);
        std::fill_n(expected.begin(), request.dropped * page_tokens(), kDropped);
        REQUIRE(marks_of(cache_, layer, {&id, 1}).front() == expected);
        for (const auto page : cache_.pages(layer, {&id, 1}).indices) written_pages.insert(page);
      }
    }
    written_pages.erase(kDroppedPage);
    const CacheUsage usage = cache_.usage();
    REQUIRE(usage.host_pages == host_pages);
    REQUIRE(usage.held_pages >= std::ssize(written_pages));
    REQUIRE(usage.held_pages <= most_held);
  }

  void finish() {
    while (!requests_.empty()) release(requests_.begin()->first);
    CHECK(cache_.usage().held_pages + cache_.usage().host_pages == 0);
  }

 private:
  struct Expected {
    std::vector<Token> tokens;
    std::vector<std::int64_t> written;
    std::int64_t dropped = 0;
    bool offloaded = false;
  };

  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  std::int64_t page_tokens() const { return layout_.shape.page_tokens; }
  std::int64_t pages_for(std::int64_t tokens) const {
    return (tokens + page_tokens() - 1) / page_tokens();
  }
  std::int64_t saved_pages(const Expected& request) const {
    return pages_for(std::ranges::max(request.written)) - request.dropped;
  }

  static Marks marks(const Expected& request, std::int64_t layer, std::int64_t begin,
                     std::int64_t end) {
    Marks all{static_cast<Mark>(layer)};
    for (std::int64_t i = 0; i < end; ++i)
      all.push_back((all.back() * 31 + request.tokens[i] + 7) % 1'000'003);
    return {all.begin() + 1 + begin, all.end()};
  }

  /// Mostly zeros, so that prefixes meet.
  std::vector<Token> tokens(std::int64_t pages) {
    std::vector<Token> drawn(below(pages * page_tokens() + 1));
    for (Token& token : drawn) token = below(5) == 0 ? 1 : 0;
    return drawn;
  }

  /// Counts a call's outcome. One that is refused must change nothing.
  bool attempt(const std::string& name, const std::function<bool()>& call) {
    const CacheUsage before = cache_.usage();
    const bool done = call();
    if (!done) REQUIRE(cache_.usage() == before);
    ++seen_[done ? name : "no " + name];
    return done;
  }

  void admit() {
    const std::vector<Token> prompt = tokens(4);
    if (const auto admission = cache_.admit(prompt)) {
      requests_[admission->request] = {prompt,
                                       std::vector(layout_.layers, admission->cached_tokens)};
    }
  }

  void extend(RequestId id) {
    const std::vector<Token> more = tokens(2);
    if (cache_.extend(id, more)) std::ranges::copy(more, std::back_inserter(requests_[id].tokens));
  }

  void append() {
    const std::int64_t layer = below(layout_.layers);
    std::vector<RequestId> ids;
    std::vector<std::int32_t> offsets{0};
    Marks all;
    for (auto& [id, request] : requests_) {
      if (request.offloaded) continue;
      const std::int64_t first = request.written[layer], room = std::ssize(request.tokens) - first;
      request.written[layer] += below(3) == 0 ? below(room + 1) : room;
      std::ranges::copy(marks(request, layer, first, request.written[layer]),
                        std::back_inserter(all));
      ids.push_back(id);
      offsets.push_back(static_cast<std::int32_t>(all.size()));
    }
    const MarkedTokens marked(layout_, all);
    cache_.append_ragged(layer, ids, offsets, marked.k, marked.v);
  }

  void fork(RequestId id) {
    const Expected parent = requests_[id];
    const std::int64_t own =
        pages_for(std::ssize(parent.tokens)) - std::ranges::min(parent.written) / page_tokens();
    const std::int64_t held = cache_.usage().held_pages;
    const bool forked = attempt("fork", [&] {
      const auto child = cache_.fork(id);
      return child && requests_.emplace(*child, parent).second;
    });
    REQUIRE(forked == (held + own <= layout_.shape.pages));
    REQUIRE(cache_.usage().held_pages == held + (forked ? own : 0));
  }

  void truncate(RequestId id) {
    Expected& request = requests_[id];
    const std::int64_t length = std::ssize(request.tokens);
    const std::int64_t kept =
        std::max(request.dropped * page_tokens(), length - below(2 * page_tokens()));
    if (!attempt("truncate", [&] { return cache_.truncate(id, kept); })) {
      REQUIRE(cache_.usage().held_pages == layout_.shape.pages);
      return;
    }
    request.tokens.resize(kept);
    for (std::int64_t& written : request.written) written = std::min(written, kept);
  }

  void drop(RequestId id) {
    Expected& request = requests_[id];
    const std::int64_t token = below(std::ranges::min(request.written) + 1);
    cache_.drop_before(id, token);
    if (token / page_tokens() > request.dropped) ++seen_["drop"];
    request.dropped = std::max(request.dropped, token / page_tokens());
  }

  void offload(RequestId id) {
    const bool fits = cache_.usage().host_pages + saved_pages(requests_[id]) <= kHostPages;
    requests_[id].offloaded = attempt("offload", [&] { return cache_.try_offload(id); });
    REQUIRE(requests_[id].offloaded == fits);
  }

  void restore(RequestId id) {
    requests_[id].offloaded = !attempt("restore", [&] { return cache_.restore(id); });
  }

  void release(RequestId id) {
    cache_.release(id);
    requests_.erase(id);
  }

  StoreLayout layout_;
  KvCache cache_;
  std::map<RequestId, Expected> requests_;
  std::mt19937 random_;
  std::map<std::string, int>& seen_;
};

TEST_CASE("random forks, truncations and drops leave every request its own keys and values") {
  std::map<std::string, int> seen;
  for (unsigned seed = 0; seed < 24; ++seed) {
    StoreLayout layout = small_layout(6 + seed / 3, 1 + seed % 2);
    layout.shape.page_tokens = 1 + seed % 3;
    BranchingWalk walk(layout, seed, seen);
    for (int step = 0; step < 400; ++step) {
      INFO("seed " << seed << ", step " << step);
      walk.step();
      walk.compare();
    }
    walk.finish();
  }
  for (const char* outcome : {"fork", "no fork", "truncate", "no truncate", "drop", "offload",
                              "no offload", "restore", "no restore"}) {
    INFO(outcome);
    CHECK(seen[outcome] >= 5);
  }
}

TEST_CASE("a bad cut, drop, ragged append or offload is refused") {
  const StoreLayout layout = small_layout(4);
  check_refusal("host pages is -1", [&] { KvCache(make_store(layout), {.host_pages = -1}); });
  KvCache cache(make_store(layout), {.host_pages = 1});
  const std::vector batch{cache.admit(counting<Token>(0, 12)).value().request};
  const MarkedTokens marked(layout, counting(1, 10));
  const auto append = [&](const std::vector<std::int32_t>& offsets) {
    cache.append_ragged(0, batch, offsets, marked.k, marked.v);
  };
  check_refusal("offsets has 0 entries, but must have 2", [&] { append({}); });
  check_refusal("offsets[0] is 1", [&] { append({1, 10}); });
  check_refusal("offsets[1] is -1", [&] { append({0, -1}); });
  check_refusal("has room for 12", [&] { append({0, 13}); });
  check_refusal("k [1][2][9][16]", [&] { append({0, 9}); });
  append({0, 10});
  check_refusal("drop before is 11, but must be at most 10",
                [&] { cache.drop_before(batch[0], 11); });
  cache.drop_before(batch[0], 7);
  check_refusal("keep is 3, but must be at least 4", [&] { (void)cache.truncate(batch[0], 3); });
  check_refusal("keep is 13, but must be at most 12", [&] { (void)cache.truncate(batch[0], 13); });
  CHECK_THROWS_AS(cache.offload(batch[0]), std::length_error);
  REQUIRE(cache.truncate(batch[0], 8));
  cache.offload(batch[0]);
  check_refusal("restore it first", [&] { (void)cache.fork(batch[0]); });
}

TEST_CASE("a store without a copy of its own copies through the host tier") {
  const StoreLayout layout = small_layout(2);
  const auto store = make_store(layout);
  const MarkedTokens marked(layout, counting(1, 4));
  store->write(0, counting<std::int64_t>(0, 4), marked.k, marked.v);
  store->PageStore::copy(0, 1);
  CHECK(marks_in(store->pool(0)) == Marks{1, 2, 3, 4, 1, 2, 3, 4});
}

}  // namespace
}  // namespace flopgate::attention::test
