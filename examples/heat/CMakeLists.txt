cmake_minimum_required(VERSION 3.16)
project(demo Fortran)
find_package(Autotune REQUIRED)

add_executable(demo main.f90)
autotune_source(demo tuned_heat.f90 TASK heat.json SHAPE n=512 NATIVE)
