! Advects a dye through a steady two-dimensional flow with Arakawa's nine-point Jacobian.
program arakawa
  implicit none
  integer :: nx = 4000, ny = 4000, rounds = 60, i, j, round
  integer(8) :: start, finish, rate
  real(8), allocatable :: psi(:,:), dye(:,:), next(:,:)
  real(8) :: check
  allocate(psi(nx,ny), dye(nx,ny), next(nx,ny))
  do j = 1, ny
    do i = 1, nx
      psi(i,j) = abs(mod(i, 200) - 100) * abs(mod(j, 160) - 80) / 100d0
      dye(i,j) = mod(7 * i + 13 * j, 101) / 100d0
    end do
  end do
  next = dye
  !$acc data copyin(psi, next) copy(dye)
  do round = 0, rounds
    if (round == 1) call system_clock(start, rate)
    call step(dye, next)
    call step(next, dye)
  end do
  call system_clock(finish)
  !$acc end data
  check = 0
  do j = 1, ny
    do i = 1, nx
      check = check + (dye(i,j) - 0.5d0)**2 * (1 + mod(i + 3 * j, 17))
    end do
  end do
  print '(a,f8.6,a,es15.9)', 'arakawa seconds ', real(finish - start, 8) / rate, ' check ', check
contains
  subroutine step(q, new)
    real(8), intent(in) :: q(nx,ny)
    real(8), intent(inout) :: new(nx,ny)
    real(8), parameter :: dt = 0.05d0
    real(8) :: j1, j2, j3
    integer :: i, j
    !$acc parallel loop collapse(2) present(psi, q, new)
    do j = 2, ny - 1
      do i = 2, nx - 1
        j1 = (psi(i+1,j) - psi(i-1,j)) * (q(i,j+1) - q(i,j-1)) &
           - (psi(i,j+1) - psi(i,j-1)) * (q(i+1,j) - q(i-1,j))
        j2 = psi(i+1,j) * (q(i+1,j+1) - q(i+1,j-1)) - psi(i-1,j) * (q(i-1,j+1) - q(i-1,j-1)) &
           - psi(i,j+1) * (q(i+1,j+1) - q(i-1,j+1)) + psi(i,j-1) * (q(i+1,j-1) - q(i-1,j-1))
        j3 = q(i,j+1) * (psi(i+1,j+1) - psi(i-1,j+1)) - q(i,j-1) * (psi(i+1,j-1) - psi(i-1,j-1)) &
           - q(i+1,j) * (psi(i+1,j+1) - psi(i+1,j-1)) + q(i-1,j) * (psi(i-1,j+1) - psi(i-1,j-1))
        new(i,j) = q(i,j) - dt / 12 * (j1 + j2 + j3)
      end do
    end do
  end subroutine
end program
