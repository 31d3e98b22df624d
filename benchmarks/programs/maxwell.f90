! Maxwell's equations on a staggered grid in two dimensions.
program maxwell
  implicit none
  integer :: nx = 4001, ny = 3001, i, j, step
  real, allocatable, dimension(:,:) :: ez, hx, hy, medium
  integer(8) :: start, finish, rate
  allocate (ez(nx,ny), hx(nx,ny), hy(nx,ny), medium(nx,ny))
  do concurrent (j=1:ny, i=1:nx)
    ez(i,j) = mod(i + 3*j, 11); medium(i,j) = 0.25 + 0.125 * mod(i + j, 2)
  end do
  hx = 0; hy = 0
  !$acc data copy(ez) copyin(hx, hy, medium)
  do step = 0, 60
    if (step == 1) call system_clock(start, rate)
    !$acc parallel loop collapse(2)
    do j = 1, ny - 1
      do i = 1, nx - 1
        hx(i,j) = hx(i,j) - 0.5 * (ez(i,j+1) - ez(i,j))
        hy(i,j) = hy(i,j) + 0.5 * (ez(i+1,j) - ez(i,j))
      end do
    end do
    !$acc parallel loop collapse(2)
    do j = 2, ny
      do i = 2, nx
        ez(i,j) = ez(i,j) + medium(i,j) * (hy(i,j) - hy(i-1,j) - hx(i,j) + hx(i,j-1))
      end do
    end do
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,es16.8)', 'maxwell seconds', dble(finish-start)/rate, ' check ', sum(dble(ez)**2)
end program
