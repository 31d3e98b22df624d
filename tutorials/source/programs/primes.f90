program primes
  implicit none
  integer, parameter :: limit = 200000
  integer :: list(limit), found, n, d, slot

  list = 0
  found = 0
  !$acc parallel loop copy(found, list)
  do n = 2, limit - 1
    d = 2
    do while (d * d <= n .and. mod(n, d) /= 0)
      d = d + 1
    end do
    if (d * d > n) then
      !$acc atomic capture !: solved
      found = found + 1
      slot = found
      !$acc end atomic !: solved
      list(slot) = n
    end if
  end do

  print '(i0, a, i0)', found, ' primes, which add up to ', sum(int(list(:found), 8))
end program
