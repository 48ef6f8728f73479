#include "verdict/count_track.hpp"

namespace flopgate {

void CountTrack::add(const RecordedCount& recorded, const Place& place,
                     std::vector<CountChange>& changes) {
  const auto& [metric, count, base, slack] = recorded;
  // The compiler decides what is executed, so there only one job's two counts compare.
  if (metric != Metric::kExecutedFlops) {
    if (!base) sight(recorded, place.commit, place.machine, changes);
    if (base && place.first > 0) {
      sight({metric, *base, {}, slack}, place.first - 1, place.machine, changes);
    }
  }
  // The pair may reach back over a commit that was broken then, and has shown the change since.
  const bool is_known = last_change_ >= place.first && recorded.agrees_with(latest_->count);
  if (base && !is_known && !recorded.agrees_with(*base)) {
    report({place.commit, place.first, metric, *base, count}, changes);
  }
  latest_ = by_machine_[place.machine] = {place.commit, place.machine, recorded.count};
}

void CountTrack::sight(const RecordedCount& recorded, std::size_t commit, std::size_t machine,
                       std::vector<CountChange>& changes) {
  if (!latest_) return;
  if (recorded.agrees_with(latest_->count)) {
    machines_agree_ = machines_agree_ || machine != latest_->machine;
    return;
  }
  const auto own = by_machine_.find(machine);
  const Sighting* before = own == by_machine_.end() ? nullptr : &own->second;
  if (machines_agree_) before = &*latest_;
  if (before == nullptr || before->commit >= commit || recorded.agrees_with(before->count)) return;
  // Another machine has shown this change already.
  if (last_change_ > before->commit) return;
  report({commit, before->commit + 1, recorded.metric, before->count, recorded.count}, changes);
}

void CountTrack::report(const CountChange& change, std::vector<CountChange>& changes) {
  if (last_change_ >= change.commit) return;
  last_change_ = change.commit;
  changes.push_back(change);
}

}  // namespace flopgate
