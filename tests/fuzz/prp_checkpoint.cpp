// Any bytes are a checkpoint, or damaged, or of a later version. Each input is tried as it is, and
// with the right checksum after it, which no fuzzer would find.

#include <cstdlib>

#include "hone/dsl/error.hpp"
#include "support/hash.hpp"
#include "workloads/prp/checkpoint.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace hone::mersenne;
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  for (const std::string& file :
       {bytes, bytes + hone::detail::hash(std::as_bytes(std::span(bytes)))}) {
    try {
      const auto decoded = decode_checkpoint(file);
      const auto* state = std::get_if<State>(&decoded);
      if (state != nullptr &&
          std::get<State>(decode_checkpoint(encode_checkpoint(*state))).residue != state->residue) {
        std::abort();
      }
    } catch (const hone::UsageError&) {
      continue;
    }
  }
  return 0;
}
