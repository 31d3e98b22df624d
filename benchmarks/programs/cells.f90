! A 5 x 5 matrix times a vector in each cell of a grid: short loops in a long nest.
program cells
  implicit none
  integer :: nx = 100, ny = 100, nz = 90, i, j, k, m, l, round
  real(8), allocatable :: a(:,:,:,:,:), x(:,:,:,:), y(:,:,:,:)
  integer(8) :: start, finish, rate
  allocate (a(5,5,nx,ny,nz), x(5,nx,ny,nz), y(5,nx,ny,nz))
  do concurrent (k=1:nz, j=1:ny, i=1:nx, m=1:5)
    a(:,m,i,j,k) = mod([1, 2, 3, 4, 5] + m + i, 3); x(m,i,j,k) = mod(m + j + k, 4)
  end do
  y = 0
  !$acc data copyin(a, x) copy(y)
  do round = 0, 100
    if (round == 1) call system_clock(start, rate)
    !$acc parallel loop collapse(3)
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          do m = 1, 5
            do l = 1, 5
              y(m,i,j,k) = y(m,i,j,k) + a(m,l,i,j,k) * x(l,i,j,k)
            end do
          end do
        end do
      end do
    end do
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,i0)', 'cells seconds', dble(finish-start)/rate, ' check ', nint(sum(y), 8)
end program
