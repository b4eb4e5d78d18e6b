#pragma once
#include <hone/tiles.hpp>

namespace example {
using namespace hone::tiles;

/// The binomial mean of `at(-2)` to `at(2)`.
inline Tile<float> blur(const std::function<Tile<float>(int)>& at) {
  return (at(-2) + at(2)) * 0.0625F + (at(-1) + at(1)) * 0.25F + at(0) * 0.375F;
}

inline const auto stencil =
    kernel("stencil", {{"blurred", "height", "width"}, {"image", "height", "width"}},
           [](Output<float> blurred, Input<float> image) {
             const auto clamp = [&](const hone::Index& i, const char* axis) {
               return min(max(i, 0), size(image.axis(axis)) - 1);
             };
             for_each_tile(image, {tuned("tile_y"), tuned("tile_x")}, [&](Span y, Span x) {
               blurred(y, x) = blur([&](int dy) {
                 return blur([&](int dx) {
                   return image(clamp(y + dy, "height"), clamp(x + dx, "width"));
                 });
               });
             });
           })
        .summary("a 5 x 5 blur of an image whose edges repeat")
        .default_problem({{"height", 2048}, {"width", 2048}});

}  // namespace example
