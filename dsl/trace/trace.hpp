#pragma once

#include <optional>

#include "dsl/ir/ir.hpp"
#include "hone/detail/plan_data.hpp"

namespace hone::detail {

inline constexpr std::size_t max_kernel_nodes = 2'000'000;

/// A number that no other trace or plan of the process has.
std::uint32_t new_owner();

struct TileRecording;

/// The kernel that this thread is recording. It is current for as long as it lives.
class Trace {
 public:
  struct Scope {
    int id = 0;
    /// The branch or loop, or -1 for the kernel itself.
    Id owner = -1;
    bool is_otherwise = false;
  };

  Trace(const DeviceInfo& target, const TraceOptions& trace_options, PlanData& plan_data,
        std::uint32_t plan_id, Location where);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  /// Throws if no kernel is being traced, or if host code has jumped out of a device loop.
  static Trace& current(Location where);
  static Trace* current_or_null();

  /// Throws unless the operand can be used here.
  [[nodiscard]] Id use(const Operand& operand) const;
  [[nodiscard]] Type type(const Operand& operand) const { return ir[use(operand)].type; }
  /// Appends a node to the open scope.
  Operand add(Node node);

  void open(Id scope_owner, bool is_otherwise = false);
  void close() { scopes.pop_back(); }
  [[nodiscard]] bool is_open(int scope) const;
  Body& body();
  /// The position among the regions. Throws unless the memory can be used here.
  int region_of(MemoryHandle memory, Location where);

  const DeviceInfo& device;
  const TraceOptions& options;
  PlanData& plan;
  const std::uint32_t plan_owner;
  const std::uint32_t owner = new_owner();
  Ir ir;
  std::vector<Scope> scopes{Scope{}};
  std::optional<Location> abandoned_loop;
  std::optional<Location> attributed_to;
  std::vector<MemoryHandle> exchange_arrays;
  /// The innermost lifetime of shared arrays that is open.
  int lifetime = 0;
  /// Set if this is a tile program, and not the kernel of a thread.
  TileRecording* tiles = nullptr;

 private:
  std::vector<int> scope_of_;
  int next_scope_ = 1;
};

}  // namespace hone::detail
