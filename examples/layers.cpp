// Plain calls of attention and of a row operation.

#include <cstdio>
#include <hone/attention.hpp>
#include <hone/rows.hpp>

int main() {
  using hone::bf16;
  const hone::Stream stream;
  const int batch = 1, heads = 4, kv_heads = 2, tokens = 20, dim = 64;
  const std::vector ones(batch * heads * tokens * dim, bf16(1));
  const hone::Buffer<bf16> q(stream, ones), k(stream, ones), v(stream, ones), weight(stream, ones);
  hone::Buffer<bf16> out(stream, ones);

  const hone::tiles::Shape of_queries{batch, heads, tokens, dim},
      of_keys{batch, kv_heads, tokens, dim};
  hone::attention(stream, {out, of_queries}, {q, of_queries}, {k, of_keys}, {v, of_keys},
                  {.causal = true});

  const int rows = batch * heads * tokens, cols = dim;
  hone::rms_norm<bf16>(stream, {out, {rows, cols}}, {out, {rows, cols}}, {weight, {cols}});
  std::printf("out[0] = %g\n", float(out.download(stream)[0]));
}
