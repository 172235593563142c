#pragma once

#include <exception>

#include "grid/exchange.hpp"

namespace stenciltune::core {

/// One rank's kernels, memory and messages for one job, which runs in rounds of an exchange and
/// some steps.
class Rounds {
 public:
  /// A configuration for a job that pauses after each round.
  using Choose = std::function<Match(const Job&)>;

  /// `job` is that of the rank's own cells. It calls no other rank.
  Rounds(Network& network, Machine& machine, const StencilProblem& problem, const Split& split,
         const Job& job, int steps_a_round, const Choose& choose);

  /// Of its own cells, and then of each rim.
  const std::vector<Match>& matches() const { return matches_; }

  /// All ranks call it, with their inputs and then their outputs. A rank that fails still sends
  /// its messages, and then all throw.
  void run(const std::vector<ImagePlace>& images, int first_step, const ArgumentValues& arguments);

 private:
  struct Task {
    const std::vector<ImagePlace>& images;
    int first_step;
    const ArgumentValues& arguments;
  };

  void start(std::size_t frame, const Task& task, int done, int steps);
  void begin_round(int done, int steps);
  void end_round(const Task& task, int done, int steps);
  void mend(std::size_t frame, const Task& task, bool is_last);
  void add_up(std::size_t output, const ImagePlace& to);
  std::uint64_t totals_of(std::size_t frame, std::size_t output, int step) const;

  Network& network_;
  Machine& machine_;
  const Stencil& stencil_;
  host::Extent whole_;
  int steps_;
  int steps_a_round_;
  std::vector<Frame> frames_;
  std::vector<Match> matches_;
  std::vector<Machine::Memory> memory_;
  Machine::Memory totals_;
  std::vector<std::unique_ptr<Piece>> pieces_;
  std::vector<std::vector<ImagePlace>>
      images_;  ///< Those of each rim, but for tables and reductions.
  Exchange exchange_;
};

}  // namespace stenciltune::core
