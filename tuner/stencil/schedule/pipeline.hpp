#pragma once

#include <deque>
#include <mutex>

#include "stencil/schedule/group.hpp"

namespace stenciltune::core {

/// A stencil as levels, and the groups that consecutive ones can form. It has a form for each
/// setting of `whole_windows` and `inline_stages` that differs. Many threads may use it at once.
class Pipeline {
 public:
  /// A search leaves out wide windows that would be slow to compile unrolled, unless it
  /// `tries_all`.
  explicit Pipeline(Stencil stencil, bool tries_all = false);

  const Stencil& stencil() const { return stencil_; }
  /// Whether there is more than one way to cut it into kernels.
  bool has_cuts() const { return level_count(0) > 1 || forms_.front().is_whole; }
  /// Those that a search tries, which come first.
  int form_count() const { return tried_forms_; }
  bool tries_unrolled() const { return !forms_[tried_forms_ - 1].is_whole; }
  /// The nearest to what a policy asks for.
  int form_of(const Policy& policy) const;
  Policy in_form(Policy policy, int form) const;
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

 private:
  struct Groups {
    std::once_flag is_lowered;
    std::deque<Group> of_levels;
  };
  struct Form {
    bool is_whole;
    bool is_inlined;
    std::vector<Level> levels = {};  ///< On their grids.
    std::vector<int> last_readers = {};
    int first_output = 0;
    std::vector<int> kept_stages = {};  ///< By output.
    /// Lowering a wide window that is unrolled takes long, so it waits until it is wanted.
    std::unique_ptr<Groups> lowered = std::make_unique<Groups>();
  };
  void add_forms(const Stencil& stencil);
  void add_form(Stencil stencil, bool is_inlined);
  void make_room_for_stages(const Stencil& stencil, const std::vector<Level>& levels,
                            const Form& form);

  Stencil stencil_;
  std::vector<int> handed_on_;
  std::deque<Form> forms_;
  int tried_forms_;
  std::vector<host::ImageShape> stage_images_;
  mutable std::mutex mutex_;
  mutable std::map<std::array<int, 3>, Group> fused_;
  mutable std::unique_ptr<const Pipeline> volume_;
};

}  // namespace stenciltune::core
