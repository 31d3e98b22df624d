! Stencils in three dimensions, whose tiles lie along the planes, with sides that no tile divides.
program planes
  implicit none
  call run(67, 45, 53)
  call run(300, 70, 7)
  call run(33, 3, 1501)
contains
  subroutine run(nx, ny, nz)
    integer, intent(in) :: nx, ny, nz
    integer, allocatable :: a(:,:,:), b(:,:,:)
    integer :: i, j, k, r, last, largest
    integer(8) :: hash
    allocate (a(0:nx+1, ny, -1:nz+2), b(nx, ny, nz))
    do concurrent (k=-1:nz+2, j=1:ny, i=0:nx+1)
      a(i,j,k) = mod(7 * i + j * j + 13 * k * k, 101)
    end do
    largest = 0
    !$acc data copyin(a) copyout(b)
    !$acc kernels
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          last = a(i,j,k-2) - a(i,j,k+1) + 3 * a(i-1,j,k)
          b(i,j,k) = last + a(i,max(j-1, 1),k)
        end do
      end do
    end do
    !$acc end kernels
    !$acc parallel loop collapse(3) reduction(max:largest)
    do k = nz, 1, -1
      do j = 1, ny
        do i = 1, nx
          do r = 1, 2
            b(i,j,k) = b(i,j,k) + r * a(i,j,k+r) - a(i,j,k-r) + a(i+1,modulo(j, ny) + 1,k)
          end do
          largest = max(largest, b(i,j,k))
        end do
      end do
    end do
    !$acc parallel loop collapse(3)
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          if (k > 1 .and. j < ny) b(i,j,k) = b(i,j,k) + a(i,j+1,k-1) * a(i,j,k+1) - a(i,j,k)
          b(i,j,k) = b(i,j,k) + a(i,min(j+1, ny),min(k+3, nz))
        end do
      end do
    end do
    !$acc end data
    hash = 0
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          hash = modulo(hash * 31 + b(i,j,k), 1000000007_8)
        end do
      end do
    end do
    print '(i0, 2(1x, i0))', hash, largest, last
  end subroutine
end program
