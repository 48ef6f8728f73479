#include "cache_model.hpp"

#include <random>
#include <string>

#include "support/catch.hpp"

namespace flopgate::attention::test {
namespace {

/// Does the same random things to a cache and to the model.
class Walk {
 public:
  Walk(const StoreLayout& layout, unsigned seed, std::map<std::string, int>& seen)
      : layout_(layout), cache_(make_store(layout)), model_(layout), random_(seed), seen_(seen) {}

  void step() {
    const auto resident = requests(false), offloaded = requests(true);
    const std::int64_t choice = below(20);
    if (choice < 2 && !offloaded.empty()) {
      restore(offloaded.front());
    } else if (choice < 3 && !offloaded.empty()) {
      release(offloaded.front());
    } else if (choice < 6 || resident.empty()) {
      admit();
    } else if (choice < 14) {
      append(resident);
    } else if (choice < 16) {
      extend(resident.front());
    } else if (choice < 18) {
      cache_.offload(resident.front());
      model_.offload(resident.front());
    } else {
      release(resident.front());
    }
  }

  void compare() {
    REQUIRE(cache_.usage() == model_.usage());
    const auto resident = requests(false);
    for (std::int64_t layer = 0; layer < layout_.layers; ++layer) {
      std::vector<Marks> expected(resident.size());
      std::ranges::transform(resident, expected.begin(),
                             [&](RequestId id) { return model_.requests.at(id).marks[layer]; });
      REQUIRE(marks_of(cache_, layer, resident) == expected);
    }
  }

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  /// Mostly zeros, so that prefixes meet.
  std::vector<Token> tokens(std::int64_t pages) {
    std::vector<Token> tokens(below(pages * layout_.shape.page_tokens + 1));
    for (Token& token : tokens) token = below(3 * layout_.shape.page_tokens) == 0 ? 1 : 0;
    return tokens;
  }

  /// In a random order.
  std::vector<RequestId> requests(bool offloaded) {
    std::vector<RequestId> ids;
    for (const auto& [id, request] : model_.requests) {
      if (request.offloaded == offloaded) ids.push_back(id);
    }
    std::ranges::shuffle(ids, random_);
    return ids;
  }

  void admit() {
    const std::vector<Token> prompt = tokens(5);
    const Token scope = below(8) == 0 ? 1 : 0;
    const auto admission = cache_.admit(prompt, scope);
    const Marks got = admission ? marks_of(cache_, 0, {&admission->request, 1}).front() : Marks{};
    const auto expected = model_.admit(prompt, scope, [&](std::int64_t place, Mark mark) {
      const std::int64_t token = place * layout_.shape.page_tokens;
      return token < std::ssize(got) && got[token] == mark;
    });
    REQUIRE(admission.has_value() == expected.has_value());
    ++seen_[!admission ? "refused" : got.empty() ? "admitted" : "shared"];
    if (!admission) return;
    REQUIRE(admission->cached_tokens == std::ssize(expected->marks[0]));
    REQUIRE(model_.requests.emplace(admission->request, *expected).second);
  }

  void extend(RequestId id) {
    const std::vector<Token> more = tokens(2);
    const bool extended = cache_.extend(id, more);
    REQUIRE(extended == model_.extend(id, more));
    ++seen_[extended ? "extended" : "not extended"];
  }

  void append(std::vector<RequestId> ids) {
    const std::int64_t layer = below(layout_.layers);
    const std::int64_t room = model_.requests.at(ids.front()).room(layer);
    const std::int64_t count = below(2) == 0 ? room : below(room + 1);
    std::erase_if(ids, [&](RequestId id) { return model_.requests.at(id).room(layer) < count; });
    const Marks marks = counting(next_mark_, std::ssize(ids) * count);
    next_mark_ += std::ssize(marks);
    const MarkedTokens tokens(layout_, marks, std::ssize(ids), static_cast<Order>(below(2)));
    cache_.append(layer, ids, count, tokens.k, tokens.v);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      model_.append(ids[i], layer, std::span(marks).subspan(i * count, count));
    }
  }

  void restore(RequestId id) {
    const bool restored = cache_.restore(id);
    REQUIRE(restored == model_.restore(id));
    ++seen_[restored ? "restored" : "not restored"];
  }

  void release(RequestId id) {
    cache_.release(id);
    model_.release(id);
  }

  StoreLayout layout_;
  KvCache cache_;
  CacheModel model_;
  std::mt19937 random_;
  std::map<std::string, int>& seen_;
  std::int64_t next_mark_ = 1;
};

TEST_CASE("random operations leave the cache as they leave a simple model") {
  const std::vector<DType> dtypes = store_dtypes();
  std::map<std::string, int> seen;
  for (unsigned seed = 0; seed < 24; ++seed) {
    StoreLayout layout = small_layout(6 + seed / 2, 1 + seed % 2, dtypes[seed / 8 % dtypes.size()]);
    layout.shape.page_tokens = 1 + seed % 3;
    Walk walk(layout, seed, seen);
    for (int step = 0; step < 400; ++step) {
      INFO("seed " << seed << ", step " << step);
      walk.step();
      walk.compare();
    }
  }
  for (const char* outcome :
       {"admitted", "shared", "refused", "extended", "not extended", "restored", "not restored"}) {
    INFO(outcome);
    CHECK(seen[outcome] > 30);
  }
}

}  // namespace
}  // namespace flopgate::attention::test
