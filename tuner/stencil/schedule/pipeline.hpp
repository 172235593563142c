#pragma once

#include <deque>
#include <mutex>

#include "stencil/schedule/group.hpp"

namespace stenciltune::core {

/// A stencil as levels, and the groups that consecutive ones can form. It has two forms where
/// stages can be inlined. Many threads may use it at once.
class Pipeline {
 public:
  explicit Pipeline(Stencil stencil);

  const Stencil& stencil() const { return stencil_; }
  /// Whether there is more than one way to cut it into kernels.
  bool has_cuts() const { return level_count(0) > 1; }
  /// The values of `inline_stages` that differ.
  int form_count() const { return static_cast<int>(forms_.size()); }
  int level_count(int form) const { return static_cast<int>(forms_[form].levels.size()); }
  const Group& group(int form, int first_level, int count) const;
  /// The one group of all levels, of a 2D stencil that is lowered as a 3D one. So its warps lie
  /// side by side in y. Null if it has no such group that can fuse steps.
  const Group* as_volume(int form) const;
  /// The most levels from `first_level` on, up to `limit`, whose borders let them fuse.
  int longest_group(int form, int first_level, int limit) const;

  /// The last level that reads an image. An output is read after all.
  int last_reader(int form, int image) const { return forms_[form].last_readers[image]; }
  bool is_stage(int form, int image) const {
    return image >= std::ssize(stencil_.inputs) && image < forms_[form].first_output;
  }
  int first_output(int form) const { return forms_[form].first_output; }

  /// The input that is handed on in place of an output between passes of one step, or -1.
  int input_handed_on(int output) const { return handed_on_[output]; }
  /// The output that a stage lies in where it is stored, or -1.
  int home_of(int form, int stage) const;

  /// Room for the images between the kernels of any cut. Each serves the stages of its scale.
  const std::vector<host::ImageShape>& stage_images() const { return stage_images_; }
  /// Launches of each kernel in a pass.
  int planes() const { return group(0, 0, 1).stencil.planes; }

 private:
  struct Form {
    std::vector<std::unique_ptr<const Group>> levels;
    std::vector<int> last_readers;
    int first_output;
    std::vector<int> kept_stages;  ///< By output.
  };
  void add_form(Stencil stencil);
  void make_room_for_stages(const Stencil& stencil, const std::vector<Level>& levels,
                            const Form& form);

  Stencil stencil_;
  std::vector<int> handed_on_;
  std::deque<Form> forms_;
  std::vector<host::ImageShape> stage_images_;
  mutable std::mutex mutex_;
  mutable std::map<std::array<int, 3>, Group> fused_;
  mutable std::unique_ptr<const Pipeline> volume_;
};

}  // namespace stenciltune::core
