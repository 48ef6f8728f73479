#include "layout/matching.hpp"

#include <algorithm>
#include <deque>
#include <random>
#include <unordered_map>

namespace flopgate {
namespace {

constexpr Address kUsualAlignment = 16;
constexpr Address kCacheLine = 64;
constexpr Address kLargestPage = 1 << 16;

Address round_up(Address address, Address alignment) {
  return (address + alignment - 1) / alignment * alignment;
}

// The one distance that takes every loop of `few` to a loop of `many`; of several, that under which
// most are alike.
std::optional<std::int64_t> shift_between(const std::vector<Loop>& few,
                                          const std::vector<Loop>& many) {
  std::optional<std::int64_t> best;
  int most_alike = -1;
  for (std::size_t first = 0; !few.empty() && first + few.size() <= many.size(); ++first) {
    const std::int64_t shift = std::int64_t{many[first].start} - few.front().start;
    int alike = 0;
    const bool fits = std::ranges::all_of(few, [&](const Loop& loop) {
      const auto twin =
          std::ranges::lower_bound(many, loop.start + shift, {},
                                   [](const Loop& other) { return std::int64_t{other.start}; });
      if (twin == many.end() || twin->start != loop.start + shift) return false;
      alike += twin->shape == loop.shape ? 1 : 0;
      return true;
    });
    if (fits && alike > most_alike) std::tie(best, most_alike) = std::pair(shift, alike);
  }
  return best;
}

std::optional<std::int64_t> shift_of(const Function& base, const Function& head) {
  if (base.loops.empty() && head.loops.empty() && base.size == head.size) return 0;
  if (base.loops.size() <= head.loops.size()) return shift_between(base.loops, head.loops);
  const std::optional<std::int64_t> back = shift_between(head.loops, base.loops);
  return back ? std::optional(-*back) : std::nullopt;
}

}  // namespace

// Those with equal keys, in their order. A key of zero is none.
template <typename Key>
void Matching::match_by(Key key) {
  std::unordered_map<std::size_t, std::deque<std::size_t>> free;
  for (std::size_t i = 0; i < base_.functions.size(); ++i) {
    if (!is_taken_[i]) free[key(base_.functions[i])].push_back(i);
  }
  free.erase(0);
  for (std::size_t i = 0; i < head_.functions.size(); ++i) {
    const auto found = free.find(key(head_.functions[i]));
    if (base_of_[i] || found == free.end() || found->second.empty()) continue;
    base_of_[i] = found->second.front();
    is_taken_[*base_of_[i]] = true;
    found->second.pop_front();
  }
}

// All that is known of an edited function without a name is where it stands.
void Matching::match_neighbours() {
  for (std::size_t i = 1; i < base_of_.size(); ++i) {
    const std::size_t next = base_of_[i - 1].value_or(is_taken_.size()) + 1;
    if (base_of_[i] || next >= is_taken_.size() || is_taken_[next]) continue;
    base_of_[i] = next;
    is_taken_[next] = true;
  }
}

bool Matching::differs(std::size_t head) const {
  if (!base_of_[head]) return true;
  const Function& before = base_.functions[*base_of_[head]];
  const Function& after = head_.functions[head];
  return before.shape != after.shape ||
         !std::ranges::equal(before.references, after.references,
                             [&](const Reference& a, const Reference& b) {
                               const std::optional<std::size_t> old = base_.find(a.target);
                               const std::optional<std::size_t> now = head_.find(b.target);
                               return now ? old && base_of_[*now] == old : !old;
                             });
}

Matching::Matching(const Code& base, const Code& head)
    : base_(base), head_(head), base_of_(head.functions.size()), is_taken_(base.functions.size()) {
  match_by([](const Function& f) { return f.name.empty() ? 0 : std::hash<std::string>()(f.name); });
  match_by([](const Function& f) { return f.shape; });
  match_neighbours();
  for (std::size_t i = 0; i < head.functions.size(); ++i) {
    changed_.push_back(differs(i));
    const Function& after = head.functions[i];
    const Function* before = base_of_[i] ? &base.functions[*base_of_[i]] : nullptr;
    if (!after.can_move || (before != nullptr && !before->can_move)) continue;
    slots_.push_back(
        {{base_of_[i], i}, before != nullptr && changed_[i] ? shift_of(*before, after) : 0});
  }
  for (std::size_t i = 0; i < base.functions.size(); ++i) {
    if (!is_taken_[i] && base.functions[i].can_move) slots_.push_back({{i, std::nullopt}, 0});
  }
}

std::array<Layout, 2> Matching::draw(std::uint64_t seed) const {
  std::mt19937_64 random(seed);
  const Address start = round_up(std::max(base_.file.end, head_.file.end), kLargestPage);
  std::array layouts = {Layout{start, 0, std::vector<Address>(base_.functions.size())},
                        Layout{start, 0, std::vector<Address>(head_.functions.size())}};
  const std::array codes = {&base_, &head_};
  Address free = start + random() % 4096;
  for (const Slot& slot : slots_) {
    Address alignment = kCacheLine;
    Address before = std::max<std::int64_t>(slot.shift.value_or(0), 0);
    for (const std::size_t side : {0, 1}) {
      if (!slot.functions[side]) continue;
      const Function& function = codes[side]->functions[*slot.functions[side]];
      alignment = std::clamp<Address>(function.alignment, kUsualAlignment, alignment);
      before += function.before;
    }
    // Small gaps vary the place in a cache line, and rare large ones that in the caches' sets.
    const Address gap = random() % kCacheLine + (random() % 16 == 0 ? random() % 1024 : 0);
    const Address place = round_up(free + gap + before, alignment);
    for (const std::size_t side : {0, 1}) {
      if (!slot.functions[side]) continue;
      // Where the loops cannot be lined up, each side draws for itself, so that chance favours
      // neither. An odd address would turn a pointer to a member into a virtual one.
      const Address own =
          (slot.shift ? place - side * *slot.shift : place + random() % kCacheLine) & ~Address{1};
      const Function& function = codes[side]->functions[*slot.functions[side]];
      layouts[side].places[*slot.functions[side]] = own;
      free = std::max(free, own + function.size + std::max(function.after, kTrapSize));
    }
  }
  layouts[0].end = layouts[1].end = free;
  return layouts;
}

}  // namespace flopgate
