! Nothing sets the accumulator on either side.
! expect: uninitialized-device part there or on the host
module dens
contains
  subroutine density(psi, rho, n, m)
    real(8) :: psi(n,m), rho(n), part(n)
    !$acc data create(part) copyin(psi) copyout(rho)
    !$acc kernels
    do i = 1, n
      do j = 1, m
        part(i) = part(i) + psi(i,j)**2
      end do
      rho(i) = 2 * part(i)
    end do
    !$acc end kernels
    !$acc end data
  end subroutine
end module
program main
  use dens
  real(8) :: psi(200,4), rho(200)
  psi = 1
  call density(psi, rho, 200, 4)
  print '(f10.1)', sum(rho)
end program
