! Seven-point diffusion on a box with awkward sides, in a subroutine with assumed-shape arrays.
module diffusion
  implicit none
contains
  subroutine step(old, new)
    real(8), intent(in) :: old(0:, 0:, 0:)
    real(8), intent(inout) :: new(0:, 0:, 0:)
    integer :: i, j, k, nx, ny, nz
    nx = size(old, 1) - 2; ny = size(old, 2) - 2; nz = size(old, 3) - 2
    !$acc parallel loop collapse(3) present(old, new)
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          new(i,j,k) = 0.4d0 * old(i,j,k) + 0.1d0 * (old(i-1,j,k) + old(i+1,j,k) + old(i,j-1,k) &
                       + old(i,j+1,k) + old(i,j,k-1) + old(i,j,k+1))
        end do
      end do
    end do
  end subroutine
end module

program stencil3d
  use diffusion
  implicit none
  real(8), allocatable :: a(:,:,:), b(:,:,:)
  integer(8) :: start, finish, rate
  integer :: i, round
  allocate (a(301, 275, 259))
  do i = 1, size(a, 1)
    a(i,:,:) = mod(i, 7)
  end do
  b = a
  !$acc data copy(a) copyin(b)
  do round = 0, 50
    if (round == 1) call system_clock(start, rate)
    call step(a, b)
    call step(b, a)
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,es16.8)', 'stencil3d seconds', dble(finish-start)/rate, ' check', sum(a)
end program
