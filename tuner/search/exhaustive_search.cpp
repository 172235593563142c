#include "search/strategy.hpp"

namespace stenciltune::core {
namespace {

class ExhaustiveSearch : public Strategy {
 public:
  explicit ExhaustiveSearch(const Space& space) : space_(space) {}

  std::vector<Point> propose(std::size_t count) override {
    if (next_ == listed_.size() && !is_complete_) list_more();
    std::vector<Point> batch;
    while (batch.size() < count && next_ < listed_.size()) batch.push_back(listed_[next_++]);
    return batch;
  }

 private:
  /// Twice as many each time, so that a space too large to list can still be started on.
  void list_more() {
    const auto wanted = 2 * listed_.size() + 4096;
    listed_.clear();
    space_.for_each([&](const Point& point) {
      listed_.push_back(point);
      return listed_.size() < wanted;
    });
    is_complete_ = listed_.size() < wanted;
  }

  const Space& space_;
  std::vector<Point> listed_;
  std::size_t next_ = 0;
  bool is_complete_ = false;
};

}  // namespace

std::unique_ptr<Strategy> make_exhaustive_search(const StrategySetup& setup) {
  return std::make_unique<ExhaustiveSearch>(setup.space);
}

}  // namespace stenciltune::core
