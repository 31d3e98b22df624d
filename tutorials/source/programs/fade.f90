program fade
  implicit none
  integer, parameter :: n = 4000
  real :: image(n, n)
  integer :: round, x, y

  !$acc data create(zero: image)
  do round = 1, ROUNDS
    !$acc parallel loop gang
    do x = 1, n !: down
    do y = 1, n !: across
      !$acc loop vector
      do y = 1, n !: down
      do x = 1, n !: across
        image(x, y) = image(x, y) / 2 + (x - y)
      end do
    end do
  end do
  !$acc update self(image(:, 7))
  !$acc end data
  print '(f0.3)', image(107, 7)
end program
