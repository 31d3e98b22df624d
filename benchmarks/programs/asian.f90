! The price of an Asian option, by Monte Carlo.
module random
  implicit none
contains
  real function uniform(state)
    !$acc routine seq
    integer(8), intent(inout) :: state
    state = mod(state * 48271_8, 2147483647_8)
    uniform = real(state) / 2147483648.0
  end function
end module

program asian
  use random
  implicit none
  integer :: paths = 2000000, days = 100, path, day, round
  real :: price, mean, radius, normal
  real(8) :: payoff
  integer(8) :: state, start, finish, rate
  do round = 0, 10
    if (round == 1) call system_clock(start, rate)
    payoff = 0
    !$acc parallel loop reduction(+:payoff) private(state, price, mean, radius, normal)
    do path = 1, paths
      state = 1 + mod(path * 1103515245_8, 2147483646_8)
      price = 100; mean = 0
      do day = 1, days
        radius = sqrt(-2 * log(uniform(state)))
        normal = radius * cos(6.2831853 * uniform(state))
        price = price * exp(0.0001 + 0.02 * normal)
        mean = mean + price
      end do
      payoff = payoff + max(mean / days - 100, 0.0)
    end do
  end do
  call system_clock(finish)
  print '(a,f12.6,a,es16.8)', 'asian seconds', dble(finish-start)/rate, ' check ', payoff / paths
end program
