! Radiation down and up each column of an atmosphere, with work arrays whose length is an argument.
module radiation
  implicit none
contains
  subroutine heat(nx, ny, nz, depth, t)
    integer, intent(in) :: nx, ny, nz
    real, intent(in) :: depth(nx,ny,nz)
    real, intent(inout) :: t(nx,ny,nz)
    real :: passed(nz), down(nz+1), up
    integer :: i, j, k
    !$acc parallel loop collapse(2) private(passed, down, up) present(depth, t)
    do j = 1, ny
      do i = 1, nx
        down(1) = 300
        !$acc loop seq
        do k = 1, nz
          passed(k) = 1 / (1 + depth(i,j,k))
          down(k+1) = down(k) * passed(k) + (1 - passed(k)) * t(i,j,k)
        end do
        up = 0.3 * down(nz+1)
        !$acc loop seq
        do k = nz, 1, -1
          t(i,j,k) = t(i,j,k) + 0.01 * (1 - passed(k)) * (down(k) + up - 2 * t(i,j,k))
          up = up * passed(k) + (1 - passed(k)) * t(i,j,k)
        end do
      end do
    end do
  end subroutine
end module

program columns
  use radiation
  implicit none
  integer :: nx = 720, ny = 360, nz = 60, i, j, k, step
  real, allocatable :: depth(:,:,:), t(:,:,:)
  integer(8) :: start, finish, rate
  allocate (depth(nx,ny,nz), t(nx,ny,nz))
  do concurrent (k=1:nz, j=1:ny, i=1:nx)
    depth(i,j,k) = 0.125 * mod(i + j + k, 4); t(i,j,k) = 200 + k
  end do
  !$acc data copyin(depth) copy(t)
  do step = 0, 40
    if (step == 1) call system_clock(start, rate)
    call heat(nx, ny, nz, depth, t)
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,es16.8)', 'columns seconds', dble(finish-start)/rate, ' check ', sum(dble(t))
end program
