! The total of each of twelve classes, as the reduction of an array.
program classes
  implicit none
  integer, parameter :: n = 20000000, kinds = 12
  integer, allocatable :: class(:)
  real(8), allocatable :: amount(:)
  real(8) :: total(kinds)
  integer :: i, round
  integer(8) :: start, finish, rate
  allocate (class(n), amount(n))
  do i = 1, n
    class(i) = 1 + mod(mod(i, 1009) * 31, kinds); amount(i) = mod(i, 9)
  end do
  !$acc data copyin(class, amount)
  do round = 0, 50
    if (round == 1) call system_clock(start, rate)
    total = 0
    !$acc parallel loop reduction(+:total)
    do i = 1, n
      total(class(i)) = total(class(i)) + amount(i)
    end do
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,i0)', 'classes seconds', dble(finish-start)/rate, ' check ', nint(total(1) + 2 * total(kinds), 8)
end program
