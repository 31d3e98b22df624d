module vectors
  implicit none
contains
  subroutine normalise(v, n)
    !$acc routine vector
    integer, value :: n
    real(8) :: v(n), squares
    integer :: i
    squares = 0
    !$acc loop vector reduction(+:squares)
    do i = 1, n
      squares = squares + v(i)**2
    end do
    !$acc loop vector
    do i = 1, n
      v(i) = v(i) / sqrt(squares)
    end do
  end subroutine
end module

program columns
  use vectors
  implicit none
  real(8) :: a(900, 2000)
  integer :: c

  do c = 1, 2000
    a(:, c) = c
  end do

  !$acc parallel loop gang copy(a)
  do c = 1, 2000
    call normalise(a(:, c), 900)
  end do

  print '(f8.6, 1x, f8.6)', a(1, 1), a(900, 2000)
end program
