! A tracer in three dimensions, carried by a wind, with differences that look upwind.
module transport
  implicit none
contains
  subroutine advect(q, next, u, v, w, dt)
    real(8), intent(in) :: q(:,:,:), u(:,:,:), v(:,:,:), w(:,:,:), dt
    real(8), intent(inout) :: next(:,:,:)
    real(8) :: dx, dy, dz
    integer :: i, j, k
    !$acc parallel loop collapse(3) private(dx, dy, dz) present(q, next, u, v, w)
    do k = 2, size(q, 3) - 1
      do j = 2, size(q, 2) - 1
        do i = 2, size(q, 1) - 1
          if (u(i,j,k) > 0) then
            dx = q(i,j,k) - q(i-1,j,k)
          else
            dx = q(i+1,j,k) - q(i,j,k)
          end if
          if (v(i,j,k) > 0) then
            dy = q(i,j,k) - q(i,j-1,k)
          else
            dy = q(i,j+1,k) - q(i,j,k)
          end if
          if (w(i,j,k) > 0) then
            dz = q(i,j,k) - q(i,j,k-1)
          else
            dz = q(i,j,k+1) - q(i,j,k)
          end if
          next(i,j,k) = q(i,j,k) - dt * (u(i,j,k) * dx + v(i,j,k) * dy + w(i,j,k) * dz)
        end do
      end do
    end do
  end subroutine
end module

program upwind
  use transport
  implicit none
  integer :: nx = 322, ny = 258, nz = 130, i, j, k, step
  real(8), allocatable, dimension(:,:,:) :: q, r, u, v, w
  integer(8) :: start, finish, rate
  allocate (q(nx,ny,nz), u(nx,ny,nz), v(nx,ny,nz), w(nx,ny,nz))
  do concurrent (k=1:nz, j=1:ny, i=1:nx)
    q(i,j,k) = mod(i + 2*j + 3*k, 17)
    u(i,j,k) = mod(j, 5) - 2; v(i,j,k) = mod(i / 9, 3) - 1; w(i,j,k) = mod(i / 20 + k, 3) - 1
  end do
  r = q
  !$acc data copy(q) copyin(r, u, v, w)
  do step = 0, 30
    if (step == 1) call system_clock(start, rate)
    call advect(q, r, u, v, w, 0.01d0)
    call advect(r, q, u, v, w, 0.01d0)
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,es16.8)', 'upwind seconds', dble(finish-start)/rate, ' check ', sum(q**2)
end program
