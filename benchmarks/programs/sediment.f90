! Sediment sinks through each column of a sea, with limited slopes and fluxes in work arrays.
program sediment
  implicit none
  integer, parameter :: nz = 48
  integer :: nx = 640, ny = 450, i, j, k, step
  real(8), allocatable :: c(:,:,:), fall(:,:,:), bed(:,:)
  real(8) :: slope(nz), flux(0:nz), upper, lower
  integer(8) :: start, finish, rate
  allocate (c(nx,ny,nz), fall(nx,ny,nz), bed(nx,ny))
  ! `fall` is the part of a layer that the grains cross in one step.
  do k = 1, nz
    do j = 1, ny
      do i = 1, nx
        c(i,j,k) = mod(i + 2*j + k, 11); fall(i,j,k) = 0.0625d0 * (2 + mod(i + j + k / 6, 4))
      end do
    end do
  end do
  bed = 0
  !$acc data copy(c, bed) copyin(fall)
  do step = 0, 80
    if (step == 1) call system_clock(start, rate)
    !$acc parallel loop gang vector collapse(2) private(slope, flux, upper, lower)
    do j = 1, ny
      do i = 1, nx
        slope(1) = 0; slope(nz) = 0
        do k = 2, nz - 1
          upper = c(i,j,k) - c(i,j,k-1)
          lower = c(i,j,k+1) - c(i,j,k)
          slope(k) = max(0d0, min(upper, lower)) + min(0d0, max(upper, lower))
        end do
        flux(0) = 0
        do k = 1, nz
          flux(k) = fall(i,j,k) * (c(i,j,k) + 0.5d0 * (1 - fall(i,j,k)) * slope(k))
        end do
        do k = 1, nz
          c(i,j,k) = c(i,j,k) + flux(k-1) - flux(k)
        end do
        bed(i,j) = bed(i,j) + flux(nz)
      end do
    end do
  end do
  call system_clock(finish)
  !$acc end data
  print '(a,f12.6,a,es16.8)', 'sediment seconds', dble(finish-start)/rate, ' check ', sum(c**2) + sum(bed)
end program
