! Builds the normal equations of a weighted least-squares fit with six predictors, by array reductions.
program regression
  implicit none
  integer, parameter :: m = 6
  integer :: n = 12000000, rounds = 100, i, a, b, round
  integer(8) :: start, finish, rate
  real, allocatable :: x(:,:), y(:), weight(:)
  real(8) :: xtx(m,m), xty(m), scaled, check
  allocate(x(n,m), y(n), weight(n))
  do a = 1, m
    do i = 1, n
      x(i,a) = mod(i * (2 * a + 1), 1009 + 2 * a) / 1024.0
    end do
  end do
  do i = 1, n
    y(i) = x(i,1) + 2 * x(i,4) + mod(i, 31) / 64.0
    weight(i) = 1 + mod(i, 7) / 8.0
  end do
  !$acc data copyin(x, y, weight)
  do round = 0, rounds
    if (round == 1) call system_clock(start, rate)
    xtx = 0
    xty = 0
    !$acc parallel loop reduction(+:xtx, xty) private(scaled)
    do i = 1, n
      !$acc loop seq
      do b = 1, m
        scaled = real(weight(i), 8) * x(i,b)
        xty(b) = xty(b) + scaled * y(i)
        !$acc loop seq
        do a = b, m
          xtx(a,b) = xtx(a,b) + scaled * x(i,a)
        end do
      end do
    end do
  end do
  call system_clock(finish)
  !$acc end data
  check = 0
  do b = 1, m
    check = check + xty(b) * b
    do a = 1, m
      check = check + xtx(a,b) * (a + m * b)
    end do
  end do
  print '(a,f8.6,a,es15.9)', 'regression seconds ', real(finish - start, 8) / rate, ' check ', check
end program
