#include "workloads/attention/reference.hpp"

#include <cmath>

#include "hone/dsl.hpp"

namespace hone::detail {
namespace {

/// A block has this many queries of one head. Its threads take a key each, and then a dimension.
constexpr int queries_of_a_block = 8, keys_at_once = 64;

template <class T, class Real>
class AttentionReference {
 public:
  AttentionReference(const Plan& plan, const tiles::Sizes& sizes, const AttentionVariant& variant)
      : variant_(variant),
        out_(plan.handle(0)),
        query_(plan.handle(1)),
        key_(plan.handle(2)),
        value_(plan.handle(3)),
        scale_(plan.handle(4)),
        dim_(int(sizes["dim"])),
        queries_(argument("queries", sizes["queries"])),
        keys_(argument("keys", sizes["keys"])) {
    const auto divisor = [](const char* name, std::int64_t size) {
      return argument(name, std::max<std::int64_t>(size, 1));
    };
    const Index blocks = divisor("blocks", ceil_div(sizes["queries"], queries_of_a_block)),
                heads = divisor("heads", sizes["heads"]);
    const Index matrix = block_id() / blocks,
                group =
                    divisor("group", sizes["heads"] / std::max<std::int64_t>(sizes["kv_heads"], 1));
    batch_ = matrix / heads, head_ = matrix % heads;
    first_ = block_id() % blocks * queries_of_a_block;
    first_row_ = matrix * queries_ + first_, first_key_ = matrix / group * keys_;
  }

  void record() {
    for (const Index at : range(thread_id(), queries_of_a_block * dim_, keys_at_once))
      rows_[at] = cast<Real>(query_.load_if(first_ + at / dim_ < queries_, first_row_ * dim_ + at));
    barrier();
    const Values<Real> highest = maxima();
    const int own_dims = int(ceil_div(dim_, keys_at_once));
    auto totals = variables<Real>("total", queries_of_a_block, Real(0)),
         sums = variables<Real>("sum", queries_of_a_block * own_dims, Real(0));
    for (const Index start : range(0, keys_, keys_at_once)) {
      const Values<Real> own = scores(start + thread_id());
      for (int i = 0; i < queries_of_a_block; ++i) {
        const Value<Real> weight =
            select(own[i] == Real(-INFINITY), Real(0), exp(own[i] - highest[i]));
        weights_[thread_id() * queries_of_a_block + i] = weight;
        totals[i] += weight;
      }
      barrier();
      for (const Index j : range(min(keys_ - start, keys_at_once))) {
        for (int part = 0; part < own_dims; ++part) {
          const Index d = thread_id() + part * keys_at_once;
          const Value<Real> term =
              cast<Real>(value_.load_if(d < dim_, (first_key_ + start + j) * dim_ + d));
          for (int i = 0; i < queries_of_a_block; ++i)
            sums[i * own_dims + part] += weights_[j * queries_of_a_block + i] * term;
        }
      }
      barrier();
    }
    const Values<Real> all = group_sum(Values<Real>(totals.begin(), totals.end()), keys_at_once);
    for (int x = 0; x < std::ssize(sums); ++x) {
      const int i = x / own_dims;
      const Index d = thread_id() + x % own_dims * keys_at_once;
      when(hone::all(first_ + i < queries_, d < dim_), [&] {
        out_[(first_row_ + i) * dim_ + d] =
            cast<T>(select(all[i] == Real(0), Real(0), sums[x] / all[i]));
      });
    }
  }

 private:
  /// Of one key with each query. Minus infinity where the query does not see it.
  Values<Real> scores(const Index& j) const {
    auto products = variables<Real>("product", queries_of_a_block, Real(0));
    for (const Index d : range(dim_)) {
      const Value<Real> term = cast<Real>(key_.load_if(j < keys_, (first_key_ + j) * dim_ + d));
      for (int i = 0; i < queries_of_a_block; ++i) products[i] += rows_[d + i * dim_] * term;
    }
    Values<Real> all_scores;
    for (int i = 0; i < queries_of_a_block; ++i) {
      const Index position = first_ + i + keys_ - queries_;
      Value<Real> score = products[i] * cast<Real>(scale_);
      if (variant_.score)
        score = cast<Real>(variant_.score(cast<float>(score), {batch_, head_, position, j}));
      Value<bool> sees = j < keys_;
      if (variant_.first_key) sees = all(sees, j >= variant_.first_key(position));
      if (variant_.end_key) sees = all(sees, j < variant_.end_key(position));
      all_scores.push_back(select(sees, score, Real(-INFINITY)));
    }
    return all_scores;
  }

  Values<Real> maxima() const {
    auto highest = variables<Real>("highest", queries_of_a_block, Real(-INFINITY));
    for (const Index j : range(thread_id(), keys_, keys_at_once)) {
      const Values<Real> own = scores(j);
      for (int i = 0; i < queries_of_a_block; ++i) highest[i] = max(highest[i], own[i]);
    }
    return group_max(Values<Real>(highest.begin(), highest.end()), keys_at_once);
  }

  const AttentionVariant& variant_;
  Out<T> out_;
  In<T> query_, key_, value_;
  Scalar<float> scale_;
  int dim_;
  Index queries_, keys_, batch_ = 0, head_ = 0;
  /// The block's first query, and the rows at which its queries and its keys start.
  Index first_ = 0, first_row_ = 0, first_key_ = 0;
  Shared<Real> rows_{"rows", queries_of_a_block* dim_},
      weights_{"weights", queries_of_a_block* keys_at_once};
};

}  // namespace

template <class T>
void attention_reference(Plan& plan, const tiles::Sizes& sizes, const AttentionVariant& variant) {
  if (sizes["dim"] == 0) return;
  const Grid grid{sizes["batch"] * sizes["heads"] * ceil_div(sizes["queries"], queries_of_a_block)};
  plan.launch("attention_reference", grid, Block{keys_at_once}, [&] {
    plan.device().has_f64 ? AttentionReference<T, double>(plan, sizes, variant).record()
                          : AttentionReference<T, float>(plan, sizes, variant).record();
  });
}

template void attention_reference<bf16>(Plan&, const tiles::Sizes&, const AttentionVariant&);
template void attention_reference<f16>(Plan&, const tiles::Sizes&, const AttentionVariant&);

}  // namespace hone::detail
