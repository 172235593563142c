#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <stenciltune/size.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace stenciltune {

/// The type of one channel of one pixel. Only a reduction has `int64`. A view of `uint8` serves for
/// a `boolean` image too.
// clang-format off
enum class Type { uint8, int8, uint16, int16, int32, float16, float32, float64, int64, boolean, uint32, bfloat16 };
// clang-format on

template <class T>
constexpr Type type_of() {
  static_assert(std::is_floating_point_v<T>
                    ? sizeof(T) <= 8
                    : std::is_integral_v<T> && sizeof(T) <= (std::is_signed_v<T> ? 8 : 4),
                "no image holds this type; for half or bfloat16, give View a Type");
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Type::float32 : Type::float64;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? Type::int8 : Type::uint8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? Type::int16 : Type::uint16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? Type::int32 : Type::uint32;
  return Type::int64;
}

/// An image in the caller's GPU memory. A region of a larger image is a view that starts at the
/// region's first pixel and has the larger image's pitches. `Shape::size` says what size it needs.
struct View {
  View(const void* first, Type element, Size extent, std::int64_t row_bytes = 0,
       std::int64_t plane_bytes = 0)
      : data(first), type(element), size(extent), row_pitch(row_bytes), plane_pitch(plane_bytes) {}
  template <class T>
  View(const T* first, Size extent, std::int64_t row_bytes = 0, std::int64_t plane_bytes = 0)
      : View(first, type_of<T>(), extent, row_bytes, plane_bytes) {}

  View with_channels(int count) const {
    View view = *this;
    view.channels = count;
    return view;
  }

  const void* data;
  Type type;
  Size size;
  std::int64_t row_pitch;    ///< Bytes from one row to the next. 0: the rows are dense.
  std::int64_t plane_pitch;  ///< Likewise for planes. 0: `row_pitch` times the height.
  int channels = 0;          ///< 0: as many as the config gives the image.
};

/// A braced list or a vector of views, as a function's parameter. It does not own them.
class Views {
 public:
  Views(const View* first, std::size_t count) : first_(first), count_(count) {}
  Views(std::initializer_list<View> views) : Views(views.begin(), views.size()) {}
  Views(const std::vector<View>& views) : Views(views.data(), views.size()) {}

  const View& operator[](std::size_t index) const { return first_[index]; }
  std::size_t size() const { return count_; }

 private:
  const View* first_;
  std::size_t count_;
};

struct LaunchOptions {
  /// Values in place of the config's `Arguments`, by name and in row-major order.
  std::map<std::string, std::vector<double>> arguments = {};
  int steps = 0;  ///< 0: the stencil's own.
  /// GPU memory for stages and steps, aligned to 16 bytes: see `Stencil::scratch_bytes`.
  /// Without it, a job of several steps takes it from the stream-ordered allocator.
  void* scratch = nullptr;
  std::size_t scratch_bytes = 0;
  bool wait = false;  ///< Return only when the stream has finished.
};

/// What `Stencil::launch_with` takes beyond `LaunchOptions`.
struct LaunchExtras {
  std::size_t struct_size =
      sizeof(LaunchExtras);  ///< Leave it: it lets later releases add members.
  int first_step = 0;        ///< The value of `step` in the first step.
  /// The job's. It is needed only if no image has a scale of 1 or more.
  std::optional<Size> size = {};
  /// By name, the bytes from one channel of a planar image to the next. Default: the plane pitch
  /// times the depth.
  std::map<std::string, std::int64_t> channel_pitches = {};
};

}  // namespace stenciltune
