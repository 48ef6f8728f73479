#include "relay.hpp"

#include <algorithm>

#include "arena.hpp"
#include "core/refusal.hpp"

namespace flopgate::attention::detail {
namespace {

std::int64_t channels_of(const Head& head) {
  return head.operation->shape.head_dim + head.operation->shape.value_dim;
}

template <typename Condition>
void wait_for(const Counter& counter, Condition holds) {
  for (std::int32_t value = counter; !holds(value); value = counter) counter.wait(value);
}

}  // namespace

void Relay::Leg::wait_until(std::int64_t end) const {
  if (!follows(end - 1)) return;
  wait_for(progress_[-1], [end](std::int64_t progress) { return progress >= end; });
}

void Relay::Leg::pass(std::int64_t end) const {
  *progress_ = static_cast<std::int32_t>(end);
  progress_->notify_all();
}

Relay::Relay(std::span<const Head> heads, std::span<const Block> blocks, int threads)
    : heads_(heads), blocks_(blocks), tenancies_(heads.size()), progress_(blocks.size()) {
  for (std::int64_t block = 0; block < std::ssize(blocks); ++block) ++tenancy_of(block).blocks_left;

  std::vector<std::size_t> tenants;
  for (std::size_t head = 0; head < heads.size(); ++head) {
    if (tenancies_[head].blocks_left > 1) tenants.push_back(head);
  }
  // More than the heads that take turns, so a stretch's previous tenant has been handed out whole.
  const std::size_t stretches = threads == 1 ? 1 : threads + 1;
  for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
    const std::int64_t offset = floats_;
    const Tenancy* previous = nullptr;
    for (std::size_t i = stretch; i < tenants.size(); i += stretches) {
      const Head& head = heads[tenants[i]];
      Tenancy& tenancy = tenancies_[tenants[i]];
      tenancy.offset = offset;
      tenancy.previous = previous;
      previous = &tenancy;
      const std::int64_t needed = round_up(head.key_len * channels_of(head), kCacheLineFloats);
      floats_ = std::max(floats_, offset + needed);
    }
  }
}

Relay::Leg Relay::start(std::int64_t block, float* memory) {
  const Tenancy& tenancy = tenancy_of(block);
  if (tenancy.previous != nullptr) {
    wait_for(tenancy.previous->blocks_left, [](std::int64_t left) { return left == 0; });
  }
  const Block& rows = blocks_[block];
  Leg leg;
  leg.progress_ = &progress_[block];
  leg.first_key_before_ =
      rows.end < rows.head->rows() ? blocks_[block - 1].seen_by_any().begin : kMaxInt64;
  leg.end_key_after_ = rows.begin > 0 ? blocks_[block + 1].seen_by_any().end : 0;
  leg.sums_ = memory + tenancy.offset;
  leg.channels_ = channels_of(*rows.head);
  return leg;
}

void Relay::finish(std::int64_t block) {
  Counter& left = tenancy_of(block).blocks_left;
  if (--left == 0) left.notify_all();
}

}  // namespace flopgate::attention::detail
