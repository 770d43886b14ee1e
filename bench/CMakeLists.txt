add_executable(bench_zones record/zones.c)
target_include_directories(bench_zones PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_zones PRIVATE lever::lever Threads::Threads)

add_executable(bench_calls record/zones.c record/calls.c)
target_include_directories(bench_calls PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(bench_calls PRIVATE LEVER_DISABLE CALLS)
target_link_libraries(bench_calls PRIVATE Threads::Threads)
set_source_files_properties(record/calls.c PROPERTIES COMPILE_OPTIONS -finstrument-functions)

add_executable(bench_measure measure.c)
add_executable(bench_nested_json import/nested_json.c)

add_executable(bench_workload zones/workload.c)
target_link_libraries(bench_workload PRIVATE lever::lever Threads::Threads)

enable_language(CXX)
find_package(simdjson REQUIRED)
add_executable(bench_simdjson import/simdjson_pass.cpp)
target_compile_features(bench_simdjson PRIVATE cxx_std_17)
# On-Demand picks its instructions when it is compiled.
target_compile_options(bench_simdjson PRIVATE -O3 -march=native)
target_link_libraries(bench_simdjson PRIVATE simdjson::simdjson)

add_executable(bench_report_trace report/report_trace.c)
target_link_libraries(bench_report_trace PRIVATE lever::lever Threads::Threads)

add_executable(bench_loads profile/loads.c)
target_link_libraries(bench_loads PRIVATE Threads::Threads)

add_subdirectory(causal)
add_subdirectory(gpu)
