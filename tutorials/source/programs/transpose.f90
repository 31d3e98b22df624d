program flip
  implicit none
  integer, parameter :: n = 4096
  real :: a(n, n), b(n, n)
  integer :: round, x, y

  !$acc data create(a, b)
  !$acc parallel loop collapse(2)
  do y = 1, n
    do x = 1, n
      a(x, y) = x - y
    end do
  end do

  do round = 1, ROUNDS
    !$acc parallel loop tile(WIDE, 256 / WIDE)
    do y = 1, n
      do x = 1, n
        b(x, y) = a(y, x)
      end do
    end do
  end do
  !$acc update self(b(:, 7))
  !$acc end data
  print '(f0.1)', b(107, 7)
end program
