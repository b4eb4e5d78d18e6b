// Sorts a tensor's entries into fibres.

#include <fmt/format.h>

#include <bit>
#include <boost/sort/block_indirect_sort/block_indirect_sort.hpp>

#include "support/parallel.hpp"
#include "workloads/ttm/host/host.hpp"

namespace hone {
namespace detail {

void check_mode(const std::vector<std::int32_t>& sizes, int mode) {
  const auto order = std::ssize(sizes);
  if (order < 2 || order > max_order || std::ranges::min(sizes) < 1) {
    throw UsageError(fmt::format("a tensor has 2 to {} modes, each of size 1 or more", max_order));
  }
  if (mode < 0 || mode >= order) {
    throw UsageError(
        fmt::format("mode {}: a tensor of order {} has the modes 0 to {}", mode, order, order - 1));
  }
}

void share_fibres(std::span<const std::int32_t> starts,
                  const std::function<void(std::int64_t, std::int64_t)>& body) {
  const auto fibre_at = [&](std::int64_t nonzero) {
    return std::ranges::lower_bound(starts, nonzero) - starts.begin();
  };
  parallel_for(starts.back(),
               [&](std::int64_t begin, std::int64_t end) { body(fibre_at(begin), fibre_at(end)); });
}

namespace {

/// A tensor's entries in the order of their fibres, and within one of their index in the mode.
class EntryOrder {
 public:
  enum Step : std::uint8_t { duplicate, new_index, new_fibre };

  EntryOrder(const std::vector<std::int32_t>& sizes, std::span<const std::int32_t> indices,
             int mode)
      : indices_(indices), order_(sizes.size()), items_(indices.size() / order_) {
    for (int other = 0; other < std::ssize(sizes); ++other) {
      if (other != mode) modes_.push_back(other);
    }
    modes_.push_back(mode);
    int used = 0;
    for (const int each : modes_) {
      const auto bits = int(std::bit_width(unsigned(sizes[each] - 1)));
      used += bits;
      if (used <= 64) key_bits_.push_back(bits);
    }
    parallel_for(std::ssize(items_), [&](std::int64_t begin, std::int64_t end) {
      for (auto entry = begin; entry < end; ++entry) items_[entry] = item_of(entry, sizes);
    });
    // Duplicates stay in the file's order, so that their sum does not depend on the cores.
    const auto before = [this](const Item& a, const Item& b) {
      if (a.key != b.key) return a.key < b.key;
      const std::size_t level = first_difference(a, b);
      return level < order_ ? index(a, level) < index(b, level) : a.entry < b.entry;
    };
    boost::sort::block_indirect_sort(items_.begin(), items_.end(), before, core_count());
  }

  [[nodiscard]] std::int64_t entry(std::int64_t place) const { return items_[place].entry; }

  /// How the entry in that place differs from the one before it.
  [[nodiscard]] Step step(std::int64_t place) const {
    if (place == 0) return new_fibre;
    const Item &a = items_[place - 1], &b = items_[place];
    if (a.key != b.key) {
      const bool has_index = key_bits_.size() == order_;
      return has_index && (a.key ^ b.key) >> key_bits_.back() == 0 ? new_index : new_fibre;
    }
    const std::size_t level = first_difference(a, b);
    return level == order_ ? duplicate : level + 1 == order_ ? new_index : new_fibre;
  }

 private:
  struct Item {
    /// As many of the indices as fit.
    std::uint64_t key;
    std::int64_t entry;
  };

  [[nodiscard]] Item item_of(std::int64_t entry, const std::vector<std::int32_t>& sizes) const {
    Item item{0, entry};
    for (std::size_t level = 0; level < order_; ++level) {
      const std::int32_t own = index(item, level), size = sizes[modes_[level]];
      if (own < 0 || own >= size) {
        throw UsageError(fmt::format("entry {} has the index {} in mode {}, whose size is {}",
                                     entry, own, modes_[level], size));
      }
      if (level < key_bits_.size()) item.key = item.key << key_bits_[level] | std::uint64_t(own);
    }
    return item;
  }

  [[nodiscard]] std::int32_t index(const Item& item, std::size_t level) const {
    return indices_[item.entry * order_ + modes_[level]];
  }

  /// Among the indices that the keys leave out.
  [[nodiscard]] std::size_t first_difference(const Item& a, const Item& b) const {
    std::size_t level = key_bits_.size();
    while (level < order_ && index(a, level) == index(b, level)) ++level;
    return level;
  }

  std::span<const std::int32_t> indices_;
  std::size_t order_;
  /// From the most significant to the least, and the bits of those that are in a key.
  std::vector<int> modes_, key_bits_;
  std::vector<Item> items_;
};

}  // namespace
}  // namespace detail

template <class T>
Fibres<T> sort_into_fibres(const SparseTensor<T>& tensor, int mode) {
  using detail::EntryOrder;
  detail::check_mode(tensor.sizes, mode);
  const std::int64_t order = std::ssize(tensor.sizes), entries = std::ssize(tensor.values);
  if (std::ssize(tensor.indices) != entries * order || entries > detail::max_tensor_size) {
    throw UsageError(
        fmt::format("a tensor of order {} has that many indices for each of up to {} values; found "
                    "{} indices and {} values",
                    order, detail::max_tensor_size, tensor.indices.size(), entries));
  }
  const EntryOrder sorted(tensor.sizes, tensor.indices, mode);

  // Each piece is counted, and then filled in from where the earlier ones end.
  constexpr std::int64_t piece_entries = 1 << 16;
  struct Counts {
    std::int64_t fibres = 0, nonzeros = 0;
  };
  const std::int64_t pieces = ceil_div(entries, piece_entries);
  std::vector<Counts> before(pieces + 1);
  const auto for_each_piece = [&](const auto& visit) {
    parallel_for(pieces, [&](std::int64_t begin, std::int64_t end) {
      for (auto i = begin; i < end; ++i) {
        visit(i, i * piece_entries, std::min((i + 1) * piece_entries, entries));
      }
    });
  };
  for_each_piece([&](std::int64_t piece, std::int64_t begin, std::int64_t end) {
    Counts own;
    for (auto place = begin; place < end; ++place) {
      const EntryOrder::Step step = sorted.step(place);
      own.fibres += step == EntryOrder::new_fibre;
      own.nonzeros += step != EntryOrder::duplicate;
    }
    before[piece + 1] = own;
  });
  for (std::int64_t i = 0; i < pieces; ++i) {
    before[i + 1].fibres += before[i].fibres;
    before[i + 1].nonzeros += before[i].nonzeros;
  }

  const Counts total = before.back();
  Fibres<T> fibres{tensor.sizes, mode};
  fibres.coordinates.resize(total.fibres * (order - 1));
  fibres.starts.assign(total.fibres + 1, std::int32_t(total.nonzeros));
  fibres.indices.resize(total.nonzeros);
  fibres.values.resize(total.nonzeros);
  for_each_piece([&](std::int64_t piece, std::int64_t begin, std::int64_t end) {
    Counts next = before[piece];
    for (auto place = begin; place < end; ++place) {
      // The entries are all over memory.
      const std::int64_t later = sorted.entry(std::min(place + 16, end - 1));
      __builtin_prefetch(&tensor.indices[later * order]);
      __builtin_prefetch(&tensor.values[later]);
      const EntryOrder::Step step = sorted.step(place);
      if (step == EntryOrder::duplicate) continue;
      const std::int32_t* own = &tensor.indices[sorted.entry(place) * order];
      if (step == EntryOrder::new_fibre) {
        std::int32_t* coordinates = &fibres.coordinates[next.fibres * (order - 1)];
        std::copy(own + mode + 1, own + order, std::copy_n(own, mode, coordinates));
        fibres.starts[next.fibres++] = std::int32_t(next.nonzeros);
      }
      double sum = tensor.values[sorted.entry(place)];
      for (auto i = place + 1; i < entries && sorted.step(i) == EntryOrder::duplicate; ++i) {
        sum += tensor.values[sorted.entry(i)];
      }
      fibres.indices[next.nonzeros] = own[mode];
      fibres.values[next.nonzeros++] = static_cast<T>(sum);
    }
  });
  return fibres;
}

template Fibres<float> sort_into_fibres(const SparseTensor<float>&, int);
template Fibres<double> sort_into_fibres(const SparseTensor<double>&, int);

}  // namespace hone
