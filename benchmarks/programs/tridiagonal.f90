! Many tridiagonal systems: a recurrence in each thread, with an array of its own.
program tridiagonal
  implicit none
  integer, parameter :: levels = 60, columns = 200003
  real(8), allocatable :: d(:,:)
  real(8) :: c(levels), pivot
  integer(8) :: start, finish, rate
  integer :: i, k, round
  allocate (d(columns, levels))
  d = 1
  !$acc data copy(d)
  do round = 0, 20
    if (round == 1) call system_clock(start, rate)
    !$acc parallel loop private(c, pivot)
    do i = 1, columns
      c(1) = -1 / 3d0
      d(i,1) = d(i,1) / 3
      do k = 2, levels
        pivot = 3 + c(k-1)
        c(k) = -1 / pivot
        d(i,k) = (d(i,k) + d(i,k-1)) / pivot
      end do
      do k = levels - 1, 1, -1
        d(i,k) = d(i,k) - c(k) * d(i,k+1)
      end do
    end do
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,es16.8)', 'tridiagonal seconds', dble(finish-start)/rate, ' check', sum(d)
end program
