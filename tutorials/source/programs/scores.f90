program scores
  implicit none
  integer, parameter :: rows = 1000000, length = 24
  real :: mark(length, rows), score(rows), total
  integer :: round, r, k

  !$acc data create(mark) copyout(score)
  !$acc parallel loop collapse(2)
  do r = 1, rows
    do k = 1, length
      mark(k, r) = mod(r + k, 5)
    end do
  end do

  do round = 1, ROUNDS
    !$acc parallel loop gang worker num_workers(256 / LANES) vector_length(LANES)
    do r = 1, rows
      total = 0
      !$acc loop vector reduction(+:total)
      do k = 1, length
        total = total + mark(k, r)
      end do
      score(r) = total
    end do
  end do
  !$acc end data
  print '(f0.1)', score(3)
end program
