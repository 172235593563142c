#pragma once

#include "grid/frames.hpp"
#include "grid/machine.hpp"
#include "grid/network.hpp"

namespace stenciltune::core {

/// Fills the inputs of a rank's rims, from its own cells and its neighbours'. All copies are on the
/// rims' lane. An input that no output feeds is moved only in the `first` round.
class Exchange {
 public:
  /// `rim_inputs` has the places for each frame.
  Exchange(Network& network, Machine& machine, const Stencil& stencil, const Split& split,
           int steps, const std::vector<std::vector<ImagePlace>>& rim_inputs);

  /// From the inputs that `interior` has now.
  void pack(const Piece& interior, bool first);
  /// Once the messages have been packed.
  void send(bool first);
  void unpack(bool first);
  bool has_neighbours() const { return !sent_.empty() || !received_.empty(); }

 private:
  struct Parcel {
    int rank;
    Machine::Memory memory;
    std::uint64_t bytes;
    std::uint64_t fed_bytes;  ///< They come first.
  };
  /// Into a place, from an input of the interior.
  struct Packing {
    Transfer transfer;
    PlacedCells to;
  };

  /// Returns where each transfer lies in the new parcel, and puts them in that order.
  std::vector<ImagePlace> add_parcel(std::vector<Parcel>& parcels, int rank,
                                     std::vector<Transfer>& transfers);

  Network& network_;
  Machine& machine_;
  const Stencil& stencil_;
  Frame own_;
  std::vector<bool> is_fed_;
  std::vector<Parcel> sent_;
  std::vector<Parcel> received_;
  std::vector<Packing> packings_;
  std::vector<std::pair<std::size_t, BoxCopy>> unpackings_;  ///< With the input.
};

}  // namespace stenciltune::core
