// This compiles as it is. With one of the macros defined it must not, and CMakeLists.txt has the
// message that each must give.

#include "hone/runtime.hpp"

void use(hone::Out<float> out, hone::In<float> a, const hone::Stream& stream,
         hone::Buffer<float>& floats, [[maybe_unused]] hone::Buffer<double>& doubles) {
  const hone::Value<float> x = a[0];
  hone::Var<float> sum("sum", x);
  const hone::Launcher twice(hone::map("twice", [](hone::Value<float> v) { return v + v; }));
  out[0] = sum + x * 2.F;
  twice(stream, {1}, floats, floats);
#if defined(HOST_IF)
  if (x > 0.F) out[0] = x;
#elif defined(HOST_AND)
  hone::when(x > 0.F && x < 1.F, [&] { out[0] = x; });
#elif defined(WRITE_TO_INPUT)
  a[0] = x;
#elif defined(DOUBLE_LITERAL)
  out[0] = x * 2.0;
#elif defined(DOUBLE_VALUE)
  out[0] = x + hone::cast<double>(x);
#elif defined(COPIED_VAR)
  hone::Var<float> copy = sum;
#elif defined(WRONG_BUFFER_TYPE)
  twice(stream, {1}, floats, doubles);
#elif defined(CONST_OUTPUT)
  twice(stream, {1}, std::as_const(floats), floats);
#endif
}
