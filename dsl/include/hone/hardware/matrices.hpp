#pragma once

// Tensor cores. They multiply matrices of f16 or bf16, of which a word holds two, and add the
// products to floats in an Array. docs/hardware.md shows which thread holds which element.

#include "hone/hardware/shared.hpp"

namespace hone::detail {

template <class T>
concept Half = std::same_as<T, f16> || std::same_as<T, bf16>;

using Words32 = Values<std::uint32_t>;

Words32 load_matrices(Place row, int count, bool transposed);
void store_matrices(Place row, const Words32& words, bool transposed);
void multiply(Type type, Place sums, const Words32& a, const Words32& b);
/// A is `held` if `a` is null.
void multiply_async(Type type, Place sums, int columns, const SharedMatrix* a, const Words32& held,
                    const SharedMatrix& b, const Value<bool>& adds);
void wait_for_products(int pending, const std::vector<MemoryHandle>& sums, Location where);

}  // namespace hone::detail

namespace hone::hardware {

/// Whether a matrix in registers has the rows or the columns of the one in shared memory.
enum class Orientation { as_stored, transposed };

/// A warp reads 1, 2 or 4 matrices of 8 x 8 from shared memory, and each lane gets a word of each.
/// Lane 8 i + r gives the address of row r of matrix i, which is aligned to 16 bytes. It needs
/// `warp_products`.
template <detail::Half T>
Values<std::uint32_t> load_matrices(Address<T> row, int count,
                                    Orientation orientation = Orientation::as_stored) {
  return detail::load_matrices(row, count, orientation == Orientation::transposed);
}

/// The reverse of `load_matrices`. It needs `tensor_copies`.
template <detail::Half T>
void store_matrices(Address<T> row, const Values<std::uint32_t>& words,
                    Orientation orientation = Orientation::as_stored) {
  detail::store_matrices(row, words, orientation == Orientation::transposed);
}

/// A warp adds the product of A, 16 x 16 in four words, and B, 16 x 8 in two, to the four floats at
/// `sums`. It needs `warp_products`.
template <detail::Half T>
void multiply_16x8x16(Address<float> sums, const Values<std::uint32_t>& a,
                      const Values<std::uint32_t>& b) {
  detail::multiply(type_of<T>, sums, a, b);
}

// The rest need `warpgroup_products`, and a whole warpgroup calls each. Until its wait, a product
// owns its sums and its operands. Only further products of the same shape may add to those sums
// meanwhile.

/// Comes before the first product, and after anything else has touched the sums or words that the
/// next ones take.
void begin_products(Location where = Location::current());

/// Starts the product of A, 64 x 16, and B, 16 x `columns`, a multiple of 8 up to 256. It goes to
/// the `columns / 2` floats at `sums`, and is added to them if `adds`.
template <detail::Half T>
void multiply_async(Address<float> sums, int columns, const SharedOperand<T>& a,
                    const SharedOperand<T>& b, Value<bool> adds = true) {
  detail::multiply_async(type_of<T>, sums, columns, &a, {}, b, adds);
}

/// The same with A in four words of each thread.
template <detail::Half T>
void multiply_async(Address<float> sums, int columns, const Values<std::uint32_t>& a,
                    const SharedOperand<T>& b, Value<bool> adds = true) {
  detail::multiply_async(type_of<T>, sums, columns, nullptr, a, b, adds);
}

/// Makes a group of the products since the last one.
void commit_products(Location where = Location::current());

/// Waits for all but the last `pending` groups. Their operands may then be overwritten, and so may
/// what the warpgroup loaded their A from.
inline void wait_for_products(int pending, Location where = Location::current()) {
  detail::wait_for_products(pending, {}, where);
}

/// The same, and takes back these sums, which may be used only after such a call.
inline void wait_for_products(int pending, const Array<float>& sums,
                              Location where = Location::current()) {
  detail::wait_for_products(pending, {sums.handle()}, where);
}

}  // namespace hone::hardware
