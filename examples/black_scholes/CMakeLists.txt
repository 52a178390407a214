# cmake -B build [-DMODE=nvcc|nvrtc|ptx|cpu] && cmake --build build && build/black_scholes
cmake_minimum_required(VERSION 3.18)
project(black_scholes C)

set(MODE nvcc CACHE STRING "How ewise generates the kernels")
if(MODE STREQUAL "nvcc")
  enable_language(CUDA)
endif()
find_package(ewise REQUIRED)

add_executable(black_scholes main.c)
ewise_add_kernels(black_scholes black_scholes.ew MODE ${MODE})
