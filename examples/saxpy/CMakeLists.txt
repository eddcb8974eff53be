cmake_minimum_required(VERSION 3.16)
project(demo C)
find_package(Autotune REQUIRED)

add_executable(demo main.c)
target_compile_options(demo PRIVATE -O2 -march=native)
autotune_header(demo saxpy_config.h TASK saxpy.json SHAPE n=65536)
autotune_source(demo tuned_saxpy.c TASK saxpy.json SHAPE n=65536)
