! Vapour condenses in each column of air, and the rain evaporates again as it falls.
program rain
  implicit none
  integer, parameter :: levels = 40
  integer :: n = 400000, i, k, step
  real(8), allocatable :: t(:,:), q(:,:), ground(:)
  real(8) :: excess(levels), falling, change
  integer(8) :: start, finish, rate
  allocate (t(n,levels), q(n,levels), ground(n))
  do concurrent (k=1:levels, i=1:n)
    t(i,k) = 290 - k + mod(i, 7); q(i,k) = 1d-3 * mod(i + k, 13)
  end do
  ground = 0
  !$acc data copyin(t, q) copy(ground)
  do step = 0, 40
    if (step == 1) call system_clock(start, rate)
    !$acc parallel loop gang vector private(excess, falling, change)
    do i = 1, n
      do k = 1, levels
        excess(k) = q(i,k) - 3.8d-3 * exp(17.27d0 * (t(i,k) - 273) / (t(i,k) - 36))
      end do
      falling = 0
      do k = levels, 1, -1
        change = max(0.02d0 * excess(k), -0.1d0 * falling)
        falling = falling + change
        q(i,k) = q(i,k) - change
        t(i,k) = t(i,k) + 2500 * change
      end do
      ground(i) = ground(i) + falling
    end do
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,es16.8)', 'rain seconds', dble(finish-start)/rate, ' check ', sum(ground)
end program
