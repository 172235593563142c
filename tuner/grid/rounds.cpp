#include "grid/rounds.hpp"

#include <bit>
#include <cstring>

#include "stencil/model/total.hpp"

namespace stenciltune::core {
namespace {

using kernel::PartialTotal;

std::vector<std::vector<ImagePlace>> allocate_rims(Machine& machine, const Stencil& stencil,
                                                   const std::vector<Frame>& frames,
                                                   std::vector<Machine::Memory>& memory) {
  std::vector<std::vector<ImagePlace>> all(frames.size());
  for (std::size_t frame = 1; frame < frames.size(); ++frame) {
    const auto size = extent_of(frames[frame].size());
    for (const auto* images : {&stencil.inputs, &stencil.outputs}) {
      for (const auto& image : *images) {
        const auto& block =
            memory.emplace_back(machine.allocate(host::aligned_bytes(image.shape(), size)));
        all[frame].push_back(
            host::aligned_place(std::bit_cast<std::uint64_t>(block.get()), image.shape(), size));
      }
    }
  }
  return all;
}

/// All but the margin of an interior border, which the job of a rank's own cells gets right.
Region computed_cells(const Stencil& stencil, const host::Extent& whole) {
  Region cells;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    cells[axis] = {0, whole[axis]};
    if (stencil.is_interior[axis])
      cells[axis] = {-stencil.margin.low[axis], whole[axis] - stencil.margin.high[axis]};
  }
  return cells;
}

BoxCopy flat_copy(std::uint64_t to, std::uint64_t from, std::size_t bytes) {
  return {{to}, {from}, {static_cast<std::int64_t>(bytes), 1, 1}, 1};
}

}  // namespace

Rounds::Rounds(Network& network, Machine& machine, const StencilProblem& problem,
               const Split& split, const Job& job, int steps_a_round, const Choose& choose)
    : network_(network),
      machine_(machine),
      stencil_(problem.stencil()),
      whole_(split.whole()),
      steps_(job.steps),
      steps_a_round_(steps_a_round),
      frames_(frames_of(split, network.rank(), steps_a_round)),
      totals_(machine.allocate(frames_.size() * stencil_.reduction_count() * steps_ *
                               sizeof(PartialTotal))),
      images_(allocate_rims(machine, stencil_, frames_, memory_)),
      exchange_(network, machine, stencil_, split, steps_a_round, images_) {
  for (const auto& frame : frames_) {
    const bool is_rim = !pieces_.empty();
    const auto own = is_rim ? Job{frame.size(), steps_a_round} : job;
    pieces_.push_back(machine.piece(problem, own, is_rim ? steps_a_round + 1 : steps_,
                                    matches_.emplace_back(choose(own))));
  }
}

std::uint64_t Rounds::totals_of(std::size_t frame, std::size_t output, int step) const {
  const auto reduction = stencil_.outputs.size() - 1 - output;
  return std::bit_cast<std::uint64_t>(totals_.get()) +
         ((reduction * frames_.size() + frame) * steps_ + step) * sizeof(PartialTotal);
}

void Rounds::start(std::size_t frame, const Task& task, int done, int steps) {
  auto images = frame == 0 ? task.images : images_[frame];
  const auto inputs = stencil_.inputs.size();
  for (std::size_t slot = 0; slot < images.size(); ++slot) {
    if (slot < inputs && stencil_.inputs[slot].is_table()) images[slot] = task.images[slot];
    if (slot >= inputs && stencil_.outputs[slot - inputs].is_reduction())
      images[slot].address = totals_of(frame, slot - inputs, done);
  }
  pieces_[frame]->start(std::move(images), {steps, task.first_step + done},
                        with_placement(stencil_, frames_[frame].placement(whole_), task.arguments));
}

void Rounds::begin_round(int done, int steps) {
  machine_.order_after(Lane::interior);
  exchange_.pack(*pieces_[0], done == 0);
  const int beside = std::min(steps, pieces_[0]->steps_a_pass());
  pieces_[0]->advance(beside, Lane::interior);
  if (steps > beside) {
    machine_.order_after(Lane::rims);
    pieces_[0]->advance(steps - beside, Lane::interior);
  }
  if (exchange_.has_neighbours()) machine_.wait(Lane::rims);
}

void Rounds::end_round(const Task& task, int done, int steps) {
  const bool is_last = done + steps == steps_;
  exchange_.unpack(done == 0);
  for (std::size_t frame = 1; frame < frames_.size(); ++frame) {
    // As the start of a longer job, it stores only what further steps need.
    start(frame, task, done, is_last ? steps : steps + 1);
    pieces_[frame]->advance(steps, Lane::rims);
  }
  machine_.order_after(Lane::rims);
  for (std::size_t frame = 1; frame < frames_.size(); ++frame) mend(frame, task, is_last);
}

void Rounds::mend(std::size_t frame, const Task& task, bool is_last) {
  const auto cells = common_part(frames_[frame].right, computed_cells(stencil_, whole_));
  for (std::size_t i = 0; cells && i < stencil_.outputs.size(); ++i) {
    const auto& output = stencil_.outputs[i];
    if (is_last ? output.is_reduction()
                : !output.feeds || !pieces_[0]->is_fresh(*output.feeds, steps_a_round_))
      continue;
    const auto slot = stencil_.inputs.size() + i;
    const auto in = [&](std::size_t index, const std::vector<ImagePlace>& images) {
      return PlacedCells{is_last ? images[slot] : pieces_[index]->current(output.feeds.value_or(0)),
                         frames_[index].place_of(*cells)};
    };
    machine_.copy(box_copy(output.shape(), extent_of(size_of(*cells)), in(0, task.images),
                           in(frame, images_[frame])),
                  Lane::interior);
  }
}

void Rounds::add_up(std::size_t output, const ImagePlace& to) {
  constexpr int steps_at_once = 1024;
  std::vector<double> values(steps_);
  const auto add = [](std::vector<Total>& totals, const std::string& bytes) {
    for (std::size_t i = 0; i < totals.size(); ++i) {
      PartialTotal part{};
      std::memcpy(&part, &bytes[i * sizeof part], sizeof part);
      totals[i].add(part);
    }
  };
  for (int first = 0; first < steps_; first += steps_at_once) {
    std::vector totals(std::min(steps_at_once, steps_ - first), Total(stencil_.outputs[output]));
    const auto of_ranks = gather_from(network_, [&] {
      auto own = totals;
      std::string bytes(own.size() * sizeof(PartialTotal), '\0');
      for (std::size_t frame = 0; frame < frames_.size(); ++frame) {
        machine_.copy(flat_copy(std::bit_cast<std::uint64_t>(bytes.data()),
                                totals_of(frame, output, first), bytes.size()),
                      Lane::interior);
        machine_.wait(Lane::interior);
        add(own, bytes);
      }
      for (std::size_t i = 0; i < own.size(); ++i)
        std::memcpy(&bytes[i * sizeof(PartialTotal)], own[i].partial().words, sizeof(PartialTotal));
      return bytes;
    });
    for (const auto& bytes : of_ranks) add(totals, bytes);
    for (std::size_t i = 0; i < totals.size(); ++i)
      totals[i].store(reinterpret_cast<char*>(&values[first + i]));
  }
  together(network_, [&] {
    machine_.copy(flat_copy(to.address, std::bit_cast<std::uint64_t>(values.data()),
                            values.size() * sizeof(double)),
                  Lane::interior);
    machine_.wait(Lane::interior);
  });
}

void Rounds::run(const std::vector<ImagePlace>& images, int first_step,
                 const ArgumentValues& arguments) {
  const Task task{images, first_step, arguments};
  std::exception_ptr failure;
  const auto attempt = [&](const auto& work) {
    try {
      if (!failure) work();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  };
  const auto report = [&] {
    together(network_, [&] {
      if (failure) std::rethrow_exception(failure);
    });
  };
  constexpr int rounds_between_reports = 1024;
  attempt([&] { start(0, task, 0, steps_); });
  for (int done = 0, round = 1; done < steps_; done += steps_a_round_, ++round) {
    const int steps = std::min(steps_a_round_, steps_ - done);
    attempt([&] { begin_round(done, steps); });
    exchange_.send(done == 0);
    attempt([&] { end_round(task, done, steps); });
    if (round % rounds_between_reports == 0) report();
  }
  attempt([&] { machine_.wait(Lane::interior); });
  report();
  for (std::size_t i = 0; i < stencil_.outputs.size(); ++i) {
    if (stencil_.outputs[i].is_reduction()) add_up(i, images[stencil_.inputs.size() + i]);
  }
}

}  // namespace stenciltune::core
