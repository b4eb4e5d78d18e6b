#include "tuner/t1/layout.hpp"

#include <fmt/format.h>

#include "dsl/hardware/backends.hpp"
#include "hone/runtime/source.hpp"

namespace hone::t1 {

Layout read_layout(const Section& argument, Backend language) {
  std::vector<std::string> names{"bool",  "int8",   "uint8", "int16",  "uint16",
                                 "int32", "uint32", "int64", "uint64", "custom"};
  std::vector<Layout> layouts;
  for (const Type type : {Type::u8, Type::i8, Type::u8, Type::i16, Type::u16, Type::i32, Type::u32,
                          Type::i64, Type::u64, Type::u8})
    layouts.push_back({type, 1});
  const auto add = [&](const std::string& name, Type type, std::initializer_list<int> counts) {
    for (const int lanes : counts) {
      const bool is_padded = lanes == 3 && !detail::traits_of(language).is_cpp;
      names.push_back(name + (lanes > 1 ? std::to_string(lanes) : ""));
      layouts.push_back({type, is_padded ? 4 : lanes, is_padded});
    }
  };
  for (const auto& [name, type] :
       {std::pair("half", Type::f16), {"float", Type::f32}, {"double", Type::f64}})
    add(name, type, {1, 2, 3, 4, 8, 16});
  // In T1, the 8 and the 16 of int8 and int16 count bits.
  add("int", Type::i32, {2, 3, 4});
  add("uint", Type::u32, {2, 3, 4});

  const std::size_t which = argument.at("Type").one_of(names);
  if (names[which] == "custom") {
    constexpr std::int64_t largest_struct = 4096;
    const Section size = argument.at("TypeSize");
    if (size.count() < 1 || size.count() > largest_struct)
      size.fail(fmt::format("valid sizes are 1 to {}", largest_struct));
    return {Type::u8, size.count()};
  }
  if (const auto size = argument.find("TypeSize");
      size && size->count() != layouts[which].bytes()) {
    size->fail(fmt::format("a {} has {} bytes in {}", names[which], layouts[which].bytes(),
                           detail::traits_of(language).title));
  }
  return layouts[which];
}

void clear_padding(Plan& plan, int argument, const detail::Slot& slot) {
  constexpr int block = 32;
  const SourceCode source = SourceCode::from_text(plan.device().backend, R"(
__kernel void hone_clear_padding(__global uchar* data, long vectors, int lane_bytes) {
  const long i = get_global_id(0);
  if (i >= vectors) return;
  for (int byte = 0; byte < lane_bytes; ++byte) data[(4 * i + 3) * lane_bytes + byte] = 0;
})");
  const std::int64_t vectors = slot.count / 4;
  plan.stage(detail::finish_stage, [&] {
    source.launch(plan, {.kernel = "hone_clear_padding",
                         .grid = {ceil_div(vectors, std::int64_t{block})},
                         .block = {block},
                         .arguments = {In<std::uint8_t>(plan.handle(argument)), vectors,
                                       int{size_of(slot.type)}}});
  });
}

}  // namespace hone::t1
