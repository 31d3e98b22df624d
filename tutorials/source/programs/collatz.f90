program collatz
  implicit none
  integer(8) :: all_steps, n
  integer :: longest, start, steps

  all_steps = 0
  longest = 0
  !$acc parallel loop copy(all_steps, longest) !: -solved
  !$acc parallel loop reduction(+:all_steps) reduction(max:longest) !: solved
  do start = 1, 300000
    steps = 0
    n = start
    do while (n /= 1)
      n = merge(3 * n + 1, n / 2, mod(n, 2_8) == 1)
      steps = steps + 1
    end do
    all_steps = all_steps + steps
    longest = max(longest, steps)
  end do

  print '(a, i0, a, i0)', 'steps: ', all_steps, ', longest: ', longest
end program
