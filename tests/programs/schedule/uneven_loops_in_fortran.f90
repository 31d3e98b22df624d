! A counted loop that most iterations leave early, and the counter's value after it.
program uneven
  implicit none
  integer, parameter :: n = 500009
  integer :: i, k, limit, drawn, lengths(n), ends(0:40)
  integer(8) :: seed, total
  ends = 0
  do limit = 0, 39, 13
    total = 0
    !$acc parallel loop private(seed, drawn) reduction(+:total) copy(ends) copyout(lengths)
    do i = 1, n
      seed = i
      do k = 1, limit
        seed = mod(seed * 48271_8, 2147483647_8)
        drawn = int(log(mod(seed, 256_8) + 1.5d0) / log(2d0))
        if (drawn == 7) cycle
        if (drawn < 5) exit
        total = total + drawn
      end do
      lengths(i) = k
      !$acc atomic update
      ends(k) = ends(k) + 1
    end do
    print '(3(1x,i0))', total, sum([(int(lengths(i), 8) * mod(i, 11), i = 1, n)]), sum(ends * [(k, k = 0, 40)])
  end do
end program
