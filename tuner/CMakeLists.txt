# What both the tuner and its worker are built from.
add_library(hone_protocol OBJECT workers/channel.cpp workers/protocol.cpp)
hone_own_target(hone_protocol)
set_target_properties(hone_protocol PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(hone_protocol PRIVATE hone::runtime)

hone_add_layer(tuner
  cli/cases.cpp
  cli/command_line.cpp
  cli/embed.cpp
  cli/export.cpp
  cli/inspect.cpp
  cli/invocation.cpp
  cli/kernel_guard.cpp
  cli/merge.cpp
  cli/output.cpp
  cli/progress.cpp
  cli/recordings.cpp
  cli/replay.cpp
  cli/run.cpp
  cli/run_case.cpp
  cli/status.cpp
  cli/stored.cpp
  cli/t1_subject.cpp
  cli/tune.cpp
  cli/tune_options.cpp
  tuning/control.cpp
  tuning/entry.cpp
  tuning/failures.cpp
  tuning/final.cpp
  tuning/general_space.cpp
  tuning/job.cpp
  tuning/journal.cpp
  tuning/journal_records.cpp
  tuning/peaks.cpp
  tuning/priors.cpp
  tuning/references.cpp
  tuning/result_json.cpp
  tuning/search_run.cpp
  tuning/slice.cpp
  tuning/tuner.cpp
  tuning/tuning.cpp
  workers/compile_pool.cpp
  workers/local_evaluator.cpp
  workers/plan_in_work.cpp
  workers/process.cpp)
target_sources(hone_tuner PRIVATE $<TARGET_OBJECTS:hone_protocol>)
target_link_libraries(hone_tuner PUBLIC hone::runtime
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> $<BUILD_INTERFACE:CLI11::CLI11>
          Threads::Threads)
# Parsing a command line needs no speed, and CLI11 takes three times as long to optimise.
set_source_files_properties(cli/command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS HONE_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O0)
add_subdirectory(cluster)
add_subdirectory(exchange)
add_subdirectory(research)
add_subdirectory(search)
add_subdirectory(t1)

set(worker_sources worker/comparer.cpp worker/main.cpp worker/measurer.cpp worker/test_rig.cpp)
add_executable(hone_worker ${worker_sources} $<TARGET_OBJECTS:hone_protocol>)
hone_own_target(hone_worker)
hone_compile_by_folder(hone_worker ${worker_sources})
set_target_properties(hone_worker PROPERTIES OUTPUT_NAME hone-worker EXPORT_NAME worker)
target_link_libraries(hone_worker PRIVATE hone::runtime fmt::fmt Threads::Threads)
# Whatever links the tuner needs the worker when it runs.
add_dependencies(hone_tuner hone_worker)
