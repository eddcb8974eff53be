! One step of the heat equation on an n x n grid, in strips of STRIP rows. The edges stay as they are.
module heat
  use iso_c_binding, only: c_double, c_int
  implicit none
contains
  subroutine heat_step(n, old, new) bind(C)
    integer(c_int), value :: n
    real(c_double), intent(in) :: old(n, n)
    real(c_double), intent(out) :: new(n, n)
    integer :: first, i, j

    new(:, [1, n]) = old(:, [1, n])
    new([1, n], :) = old([1, n], :)
    do first = 2, n - 1, STRIP
      !$omp parallel do
      do j = 2, n - 1
        do i = first, min(first + STRIP - 1, n - 1)
          new(i, j) = (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1)) / 4
        end do
      end do
    end do
  end subroutine
end module
