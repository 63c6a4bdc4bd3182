// Each node gets a turn: the earliest of its side that is not before those of the nodes that it
// reads. The CPU has the even turns.

#include "coordinator/followups/partitions.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "shared/results/nodes.h"

namespace opgrid {
namespace {

constexpr size_t kMostOperatorsOfAPartition = 4;

class Partitioner {
 public:
  Partitioner(const v1::Outline& outline, const std::map<std::string, PlacedNode>& placed)
      : outline_(outline) {
    for (const v1::OutlineNode& node : outline.nodes()) {
      const auto found = placed.find(node.path());
      Enter(node, found == placed.end() ? PlacedNode() : found->second);
    }
    PutTailLast();
  }

  Partitioning Run() && {
    std::map<int, std::vector<int>> by_turn;
    for (int at = 0; at < outline_.nodes_size(); ++at) {
      if (entries_[at].turn) by_turn[*entries_[at].turn].push_back(at);
    }
    for (const std::vector<int>& members : by_turn | std::views::values) AddPartition(members);
    return std::move(found_);
  }

 private:
  /// A node's position, and which of its outputs.
  using Tensor = std::pair<uint32_t, uint32_t>;

  struct Entry {
    PlacedNode placed;
    /// Unset for a node that takes no side.
    std::optional<int> turn;
    /// Each comes from a node that has a turn.
    std::set<Tensor> reads;
    bool feeds_accelerator = false;
  };

  void Enter(const v1::OutlineNode& node, const PlacedNode& placed) {
    Entry entry{.placed = placed};
    if (!node.constant()) {
      for (const auto [source, output] : std::views::zip(node.sources(), node.source_outputs())) {
        const Entry& writer = entries_[source];
        writer.turn ? void(entry.reads.emplace(source, output))
                    : entry.reads.insert_range(writer.reads);
      }
    }
    // Next to the CPU's nodes, a tool may keep a Transpose there as its own glue, and not list it.
    const auto is_accelerated = [&](const Tensor& read) { return TurnOf(read) % 2 == 1; };
    const bool is_glue = placed.only_renames || (node.op() == "Transpose" && !entry.reads.empty() &&
                                                 std::ranges::none_of(entry.reads, is_accelerated));
    if (!node.constant() && (placed.on_cpu || !is_glue)) {
      int turn = 0;
      for (const Tensor& read : entry.reads) turn = std::max(turn, TurnOf(read));
      entry.turn = (turn % 2 == 0) == placed.on_cpu ? turn : turn + 1;
    }
    entries_.push_back(std::move(entry));
  }

  int TurnOf(const Tensor& tensor) const { return entries_[tensor.first].turn.value_or(0); }

  /// What the accelerator does not wait for can run after it, and so cuts nothing.
  void PutTailLast() {
    int last = 0;
    for (const Entry& entry : entries_ | std::views::reverse) {
      if (!entry.turn) continue;
      if (!entry.placed.on_cpu) last = std::max(last, *entry.turn + 1);
      if (entry.placed.on_cpu && !entry.feeds_accelerator) continue;
      for (const Tensor& read : entry.reads) entries_[read.first].feeds_accelerator = true;
    }
    for (Entry& entry : entries_) {
      if (entry.turn && entry.placed.on_cpu && !entry.feeds_accelerator) entry.turn = last;
    }
  }

  void AddPartition(const std::vector<int>& members) {
    auto& [partition, operations] = found_.partitions.emplace_back();
    const auto label = [&](int at) {
      return NodeLabel(outline_.nodes(at).name(), outline_.nodes(at).path());
    };
    const Entry& first = entries_[members.front()];
    partition.set_on_cpu(first.placed.on_cpu);
    partition.set_nodes(members.size());
    partition.set_first_node(label(members.front()));
    partition.set_last_node(label(members.back()));
    std::map<std::string, int> counts;
    for (const int at : members) {
      operations += entries_[at].placed.operations;
      ++counts[outline_.nodes(at).op()];
      partition.set_bytes_in(partition.bytes_in() + CountCrossings(entries_[at]));
    }
    std::vector<std::pair<std::string, int>> ops(std::from_range, counts);
    std::ranges::stable_sort(ops, std::greater(), &std::pair<std::string, int>::second);
    for (const auto& [op, count] : ops | std::views::take(kMostOperatorsOfAPartition))
      partition.add_ops(op);
    if (!partition.on_cpu() || first.turn == 0 || !first.feeds_accelerator) return;
    for (const std::string& op : counts | std::views::keys) ++found_.by_operator[op].cuts;
  }

  /// Returns the bytes that no earlier node has read from the other side.
  uint64_t CountCrossings(const Entry& reader) {
    uint64_t fresh = 0;
    for (const Tensor& read : reader.reads) {
      const Entry& writer = entries_[read.first];
      if (writer.placed.on_cpu == reader.placed.on_cpu) continue;
      const uint64_t bytes =
          outline_.nodes(static_cast<int>(read.first)).output_sizes(static_cast<int>(read.second));
      const std::string& op = (writer.placed.on_cpu ? writer : reader).placed.op;
      if (blamed_.emplace(op, read).second) found_.by_operator[op].crossing_bytes += bytes;
      if (crossed_.insert(read).second) fresh += bytes;
    }
    found_.crossing_bytes += fresh;
    return fresh;
  }

  const v1::Outline& outline_;
  /// By position.
  std::vector<Entry> entries_;
  std::set<Tensor> crossed_;
  /// With the operator on the CPU at one of its ends.
  std::set<std::pair<std::string, Tensor>> blamed_;
  Partitioning found_;
};

}  // namespace

Partitioning FindPartitions(const v1::Outline& outline,
                            const std::map<std::string, PlacedNode>& nodes) {
  return Partitioner(outline, nodes).Run();
}

}  // namespace opgrid
