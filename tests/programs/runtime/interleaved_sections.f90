! Sections whose elements alternate go to the device together, with or without clauses.
module particles
  implicit none
contains
  subroutine push(x, v)
    real :: x(:), v(:)
    integer :: i
    !$acc parallel loop
    do i = 1, size(x)
      x(i) = x(i) + v(i)
    end do
  end subroutine

  subroutine push_twice(x, v)
    real :: x(:), v(:)
    !$acc data copyin(v) copy(x)
    call push(x, v)
    call push(x, v)
    !$acc end data
  end subroutine
end module

program main
  use particles
  implicit none
  real :: q(3, 1000)
  q(1, :) = 1
  q(2, :) = 2
  q(3, :) = 7
  call push(q(1, :), q(2, :))
  call push(q(2, 1000:1:-1), q(1, :))
  call push_twice(q(3, :), q(1, :))
  print '(6f6.1)', q(:, 1), q(:, 1000)
end program
