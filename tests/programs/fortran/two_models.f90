! One source for OpenACC and for OpenMP, with a submodule of a submodule and optional masks.
module totals
  implicit none
  interface
    module subroutine add_up(a, total, mask, least)
      integer :: a(:), total
      logical, optional :: mask(:)
      integer, optional :: least
    end subroutine
  end interface
end module

submodule (totals) shared_part
  integer, parameter :: weight = 10
end submodule

submodule (totals:shared_part) own_part
contains
  module procedure add_up
    !$acc serial copy(total)
    !$omp target map(tofrom: total)
    total = weight * max(sum(a, mask), 0, least)
    if (present(least)) total = total + least
    !$acc end serial
    !$omp end target
  end procedure
end submodule

subroutine by_halves()
  integer :: low(2), high(2)
  common /store/ low, high
  !$acc kernels
  high = high + low
  !$acc end kernels
end subroutine

program two_models
  use totals
  implicit none
  integer :: a(4), total, i
  common /store/ a

  total = 0
  !$omp target teams distribute parallel do map(tofrom: total)
  !$acc parallel loop copy(total)
  do i = 1, 4
    a(i) = i
    !$acc atomic
    !$omp atomic
    total = total + i
  end do
  !$omp end target teams distribute parallel do
  !$acc end parallel loop
  call by_halves()
  print '(5i4)', a, total
  call add_up(a, total)
  print '(i4)', total
  call add_up(a, total, a > 2, 11)
  print '(i4)', total
end program
