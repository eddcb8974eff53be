! A program that uses the tuned module.
program demo
  use iso_c_binding, only: c_double
  use heat, only: heat_step
  implicit none
  integer, parameter :: n = 512
  real(c_double), allocatable :: old(:, :), new(:, :)

  allocate (old(n, n), new(n, n), source=0.0_c_double)
  old(100, 100) = 1
  call heat_step(n, old, new)
  print '(f4.2, 1x, f4.2)', new(100, 101), sum(new)
end program
