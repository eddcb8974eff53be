cmake_minimum_required(VERSION 3.16)
project(demo CXX)
find_package(Autotune REQUIRED)

add_executable(demo main.cpp)
autotune_source(demo small_sort.cpp TASK sort.json SHAPE n=100 PREFIX small_ NATIVE)
autotune_source(demo large_sort.cpp TASK sort.json SHAPE n=100000 PREFIX large_ NATIVE)
