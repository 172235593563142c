#include "grid/exchange.hpp"

#include <algorithm>

namespace stenciltune::core {

Exchange::Exchange(Network& network, Machine& machine, const Stencil& stencil, const Split& split,
                   int steps, const std::vector<std::vector<ImagePlace>>& rim_inputs)
    : network_(network), machine_(machine), stencil_(stencil), is_fed_(stencil.inputs.size()) {
  for (const auto& output : stencil.outputs) {
    if (output.feeds) is_fed_[*output.feeds] = true;
  }
  const int rank = network.rank();
  const auto frames = frames_of(split, rank, steps);
  own_ = frames[0];
  const auto in_rim = [&](const Transfer& transfer) {
    return PlacedCells{rim_inputs[transfer.frame][transfer.input],
                       frames[transfer.frame].place_of(transfer.cells)};
  };
  for (const int other : split.ranks_around(rank)) {
    if (other == rank) continue;
    auto given = transfers_between(stencil, split, rank, other, steps);
    const auto packed = add_parcel(sent_, other, given);
    for (std::size_t i = 0; i < given.size(); ++i) packings_.push_back({given[i], {packed[i]}});
    auto taken = transfers_between(stencil, split, other, rank, steps);
    const auto arrived = add_parcel(received_, other, taken);
    for (std::size_t i = 0; i < taken.size(); ++i) {
      const auto& [frame, input, cells] = taken[i];
      unpackings_.emplace_back(input,
                               box_copy(stencil.inputs[input].shape(), extent_of(size_of(cells)),
                                        in_rim(taken[i]), {arrived[i]}));
    }
  }
  for (const auto& transfer : transfers_between(stencil, split, rank, rank, steps))
    packings_.push_back({transfer, in_rim(transfer)});
}

std::vector<ImagePlace> Exchange::add_parcel(std::vector<Parcel>& parcels, int rank,
                                             std::vector<Transfer>& transfers) {
  if (transfers.empty()) return {};
  std::ranges::stable_partition(transfers,
                                [&](const Transfer& one) -> bool { return is_fed_[one.input]; });
  Parcel parcel{rank, {}, 0, 0};
  std::vector<std::uint64_t> offsets;
  for (const auto& [frame, input, cells] : transfers) {
    offsets.push_back(parcel.bytes);
    parcel.bytes += round_up<std::uint64_t>(stencil_.inputs[input].stored_bytes(size_of(cells), 1),
                                            full_alignment);
    if (is_fed_[input]) parcel.fed_bytes = parcel.bytes;
  }
  parcel.memory = network_.reaches_gpu() ? machine_.allocate(parcel.bytes)
                                         : machine_.allocate_on_host(parcel.bytes);
  std::vector<ImagePlace> places;
  places.reserve(transfers.size());
  for (const auto& [frame, input, cells] : transfers) {
    places.push_back(dense_place(parcel.memory.get() + offsets[places.size()],
                                 stencil_.inputs[input].shape(), extent_of(size_of(cells))));
  }
  parcels.push_back(std::move(parcel));
  return places;
}

void Exchange::pack(const Piece& interior, bool first) {
  for (const auto& [transfer, to] : packings_) {
    const auto& [frame, input, cells] = transfer;
    if (!first && !is_fed_[input]) continue;
    machine_.copy(box_copy(stencil_.inputs[input].shape(), extent_of(size_of(cells)), to,
                           {interior.current(input), own_.place_of(cells)}),
                  Lane::rims);
  }
}

void Exchange::send(bool first) {
  const auto messages = [&](const std::vector<Parcel>& parcels) {
    std::vector<Network::Message> all;
    for (const auto& [rank, memory, bytes, fed_bytes] : parcels) {
      if (first || fed_bytes > 0) all.push_back({rank, memory.get(), first ? bytes : fed_bytes});
    }
    return all;
  };
  network_.exchange(messages(sent_), messages(received_));
}

void Exchange::unpack(bool first) {
  for (const auto& [input, box] : unpackings_) {
    if (first || is_fed_[input]) machine_.copy(box, Lane::rims);
  }
}

}  // namespace stenciltune::core
