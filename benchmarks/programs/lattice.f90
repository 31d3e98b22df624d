! Streaming and relaxation on a lattice with nine directions.
program lattice
  implicit none
  integer, parameter :: nx = 2048, ny = 2048
  integer, parameter :: cx(9) = [0, 1, 0, -1, 0, 1, -1, -1, 1], cy(9) = [0, 0, 1, 0, -1, 1, 1, -1, -1]
  real, allocatable :: f(:,:,:), g(:,:,:)
  real :: arrived(9), density
  integer :: i, j, q, step
  integer(8) :: start, finish, rate
  allocate (f(0:nx+1,0:ny+1,9), g(0:nx+1,0:ny+1,9))
  do concurrent (q=1:9, j=0:ny+1, i=0:nx+1)
    f(i,j,q) = mod(i + 2*j + q, 5)
  end do
  g = 0
  !$acc data copyin(f) copy(g)
  call system_clock(start, rate)
  do step = 1, 100
    !$acc parallel loop collapse(2) private(arrived)
    do j = 1, ny
      do i = 1, nx
        density = 0
        do q = 1, 9
          arrived(q) = f(i-cx(q),j-cy(q),q)
          density = density + arrived(q)
        end do
        do q = 1, 9
          g(i,j,q) = 0.5 * arrived(q) + 0.0625 * density
        end do
      end do
    end do
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,i0)', 'lattice seconds', dble(finish-start)/rate, ' check ', nint(sum(dble(g)), 8)
end program
