! Private arrays with bounds that are known only at run time, and stencils on sections of arrays.
module sweeps
  implicit none
contains
  integer function second(values)
    !$acc routine seq
    integer, intent(in) :: values(2)
    second = values(2)
  end function

  subroutine columns(nx, ny, nz, t)
    integer, intent(in) :: nx, ny, nz
    integer, intent(inout) :: t(nx,ny,nz)
    integer :: down(-1:nz), both(2,0:nz), handed(nz+1), i, j, k
    !$acc parallel loop collapse(2) private(down, both, handed) copy(t)
    do j = 1, ny
      do i = 1, nx
        down(-1:0) = i
        handed = j
        !$acc loop seq
        do k = 1, nz
          down(k) = mod(down(k-1) + down(k-2) + t(i,j,k), 101)
          both(1,k) = k + j; both(2,k) = down(k); handed(k+1) = down(k) + 1
        end do
        !$acc loop seq
        do k = nz, 1, -1
          t(i,j,k) = down(nz+1-k) + both(1 + mod(i, 2), k) + second(handed(k)) + size(down)
        end do
      end do
    end do
  end subroutine

  subroutine spread_out(a, b, c)
    integer, intent(in) :: a(-1:,0:,:)
    integer, intent(inout) :: b(:,:,:), c(:,:,:)
    integer :: i, j, k
    !$acc parallel loop collapse(3) present(a, b, c)
    do k = 3, size(a, 3) - 2
      do j = 1, size(a, 2) - 2
        do i = 1, size(a, 1) - 4
          b(i,j,k) = b(i,j,k) + a(i-2,j,k-2) - a(i+2,j+1,k+2) + a(i,j-1,k-1) * a(i,j,k+1)
          c(i,j,k) = b(i,j,k) - a(i,j,k)
        end do
      end do
    end do
  end subroutine
end module

program main
  use sweeps
  implicit none
  integer, allocatable :: t(:,:,:), u(:,:,:), v(:,:,:)
  integer :: i, j, k
  allocate (t(131,127,75), u(131,127,75), v(131,127,75))
  do concurrent (k=1:75, j=1:127, i=1:131)
    t(i,j,k) = mod(i * j + k, 23); u(i,j,k) = k; v(i,j,k) = 0
  end do
  call columns(131, 127, 7, t)
  !$acc data copyin(t) copy(u, v)
  call spread_out(t, u, v)
  call spread_out(t(:,127:1:-1,:), v, u)
  !$acc end data
  print '(i0,1x,i0,1x,i0)', sum(int(t, 8) * u), sum(int(u, 8) * v), sum(int(v, 8))
end program
