cmake_minimum_required(VERSION 3.19)
project(app CXX)
add_executable(app main.cpp parser.cpp)
# The real headers would take seconds each time. These take just long enough for clang to trace them.
target_include_directories(app SYSTEM PRIVATE ${CMAKE_BINARY_DIR}/standard)
foreach(name regex string vector)
  string(REPEAT "static_assert(sizeof(${name}), \"\");\n" 5000 padding)
  file(WRITE ${CMAKE_BINARY_DIR}/standard/${name} "#pragma once\nstruct ${name} {};\n${padding}")
endforeach()
