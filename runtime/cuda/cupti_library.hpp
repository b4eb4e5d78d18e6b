#pragma once

// The part of CUPTI, from CUDA 12.6 on, that hone uses. Each function takes one block of
// parameters, which starts with its own size.

#include <cstdint>

#include "runtime/compile/shared_library.hpp"

namespace hone::detail {

struct Cupti {
  using Object = void*;
  using Bytes = std::uint8_t*;
  using Names = const char* const*;

  template <class Fields>
  struct Block {
    std::size_t size = 0;
    void* reserved = nullptr;
    Fields fields;
  };
  template <class Fields>
  using Call = Symbol<int(Block<Fields>*)>;

  // `bytes` leaves out the padding at the end.
  struct Nothing {
    static constexpr std::size_t bytes = 0;
  };
  struct One {
    Object object = nullptr;
  };
  struct Count {
    Object object = nullptr;
    std::size_t count = 0;
  };
  struct Image {
    Object object = nullptr;
    std::size_t size = 0;
    Bytes data = nullptr;
  };
  struct Chip {
    std::size_t ordinal = 0;
    const char* name = nullptr;
  };
  struct Host {
    int kind = 0;
    const char* chip = nullptr;
    Bytes availability = nullptr;
    Object made = nullptr;
  };
  struct Metrics {
    Object host = nullptr;
    Names names = nullptr;
    std::size_t count = 0;
  };
  struct Enabling {
    void* context = nullptr;
    Object made = nullptr;
  };
  struct DataSize {
    Object profiler = nullptr;
    Names names = nullptr;
    std::size_t count = 0, ranges = 0;
    std::uint32_t nodes = 0;
    std::size_t size = 0;
  };
  struct Setup {
    static constexpr std::size_t bytes = 74;
    static constexpr int range_per_kernel = 1, replay_by_caller = 3;
    Object profiler = nullptr;
    std::size_t config_size = 0;
    Bytes config = nullptr;
    std::size_t data_size = 0;
    Bytes data = nullptr;
    int range = range_per_kernel, replay = replay_by_caller;
    std::size_t ranges = 0;
    std::uint16_t levels = 1, first_level = 1;
    std::size_t pass = 0;
    std::uint16_t level = 1;
  };
  struct Stopping {
    static constexpr std::size_t bytes = 25;
    Object profiler = nullptr;
    std::size_t pass = 0, level = 0;
    std::uint8_t is_last = 0;
  };
  struct Ranges {
    Bytes data = nullptr;
    std::size_t size = 0, count = 0;
  };
  struct Evaluation {
    Object host = nullptr;
    Bytes data = nullptr;
    std::size_t size = 0, range = 0;
    Names names = nullptr;
    std::size_t count = 0;
    double* values = nullptr;
  };

  /// The status, and the fields as the function has left them.
  template <class Fields>
  static std::pair<int, Fields> attempt(const Call<Fields>& function, const Fields& fields) {
    Block<Fields> block{sizeof(Block<Fields>), nullptr, fields};
    if constexpr (requires { Fields::bytes; })
      block.size = offsetof(Block<Fields>, fields) + Fields::bytes;
    const int status = function(&block);
    return {status, block.fields};
  }

  /// Throws DeviceError if it fails.
  template <class Fields>
  Fields call(const Call<Fields>& function, const Fields& fields) const {
    const auto [status, result] = attempt(function, fields);
    if (status != 0) fail(function.name, status);
    return result;
  }
  [[noreturn]] void fail(const char* function, int status) const;

  /// Throws DeviceError if there is none.
  static const Cupti& get();

  void* library;
  Symbol<int(int, const char**)> error_name{library, "cuptiGetResultString"};
  Call<Nothing> initialize{library, "cuptiProfilerInitialize"};
  Call<Chip> chip{library, "cuptiDeviceGetChipName"};
  Call<Image> availability{library, "cuptiProfilerGetCounterAvailability"};
  Call<Host> open_host{library, "cuptiProfilerHostInitialize"};
  Call<One> close_host{library, "cuptiProfilerHostDeinitialize"};
  Call<Metrics> add_metrics{library, "cuptiProfilerHostConfigAddMetrics"};
  Call<Count> config_size{library, "cuptiProfilerHostGetConfigImageSize"};
  Call<Image> config{library, "cuptiProfilerHostGetConfigImage"};
  Call<Evaluation> evaluate{library, "cuptiProfilerHostEvaluateToGpuValues"};
  Call<Enabling> enable{library, "cuptiRangeProfilerEnable"};
  Call<One> disable{library, "cuptiRangeProfilerDisable"};
  Call<DataSize> data_size{library, "cuptiRangeProfilerGetCounterDataSize"};
  Call<Image> clear_data{library, "cuptiRangeProfilerCounterDataImageInitialize"};
  Call<Setup> set_up{library, "cuptiRangeProfilerSetConfig"};
  Call<One> start{library, "cuptiRangeProfilerStart"};
  Call<Stopping> stop{library, "cuptiRangeProfilerStop"};
  Call<Count> decode{library, "cuptiRangeProfilerDecodeData"};
  Call<Ranges> ranges{library, "cuptiRangeProfilerGetCounterDataInfo"};
};

}  // namespace hone::detail
