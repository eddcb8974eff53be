cmake_minimum_required(VERSION 3.16)
project(demo C)
find_package(Autotune REQUIRED)

add_executable(demo main.c)
autotune_header(demo saxpy_config.h TASK saxpy.json SHAPE n=65536 NATIVE)
autotune_source(demo tuned_saxpy.c TASK saxpy.json SHAPE n=65536 NATIVE)
