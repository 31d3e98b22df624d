! Remaps the salt in each ocean column from uneven layers to even ones, and conserves its total.
program remap
  implicit none
  integer, parameter :: most = 64
  integer :: columns = 500000, layers = 50, rounds = 40, i, k, from, round
  integer(8) :: start, finish, rate
  real(8), allocatable :: thickness(:,:), salt(:,:), even(:,:)
  real(8) :: depth(0:most), content(0:most), step, z, above, below, check
  allocate(thickness(columns,layers), salt(columns,layers), even(columns,layers))
  do k = 1, layers
    do i = 1, columns
      thickness(i,k) = 2 + 0.25d0 * k + mod(3 * i + 17 * k, 41) / 8d0
      salt(i,k) = mod(i + 29 * k, 53) / 16d0
    end do
  end do
  !$acc data copyin(thickness, salt) copyout(even)
  do round = 0, rounds
    if (round == 1) call system_clock(start, rate)
    !$acc parallel loop gang vector private(depth, content)
    do i = 1, columns
      depth(0) = 0
      content(0) = 0
      do k = 1, layers
        depth(k) = depth(k-1) + thickness(i,k)
        content(k) = content(k-1) + thickness(i,k) * salt(i,k)
      end do
      step = depth(layers) / layers
      from = 1
      above = 0
      do k = 1, layers
        z = k * step
        do while (from < layers .and. depth(from) < z)
          from = from + 1
        end do
        below = content(from-1) &
              + (content(from) - content(from-1)) * (z - depth(from-1)) / (depth(from) - depth(from-1))
        even(i,k) = (below - above) / step
        above = below
      end do
    end do
  end do
  call system_clock(finish)
  !$acc end data
  check = 0
  do k = 1, layers
    do i = 1, columns
      check = check + even(i,k)**2 * (1 + mod(i + 3 * k, 17))
    end do
  end do
  print '(a,f8.6,a,es15.9)', 'remap seconds ', real(finish - start, 8) / rate, ' check ', check
end program
