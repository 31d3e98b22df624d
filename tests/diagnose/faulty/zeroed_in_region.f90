! The sums are zeroed only in the gangs' copies.
! expect: misused-reduction mu own copy
module stats
contains
  subroutine means(u, v, n, mu, mv)
    integer :: n, i, j
    real(8) :: u(n,n), v(n,n), mu, mv
    !$acc parallel default(present) reduction(+:mu,mv)
    mu = 0
    mv = 0
    !$acc loop gang vector collapse(2) reduction(+:mu,mv)
    do j = 1, n
      do i = 1, n
        mu = mu + u(i,j)
        mv = mv + v(i,j)
      end do
    end do
    !$acc end parallel
    mu = mu / n**2
    mv = mv / n**2
  end subroutine
end module
program main
  use stats
  integer, parameter :: n = 20
  real(8) :: u(n,n), v(n,n), mu, mv
  u = 2; v = 3; mu = 0; mv = 0
  !$acc data copyin(u, v)
  do k = 1, 3
    call means(u, v, n, mu, mv)
    print '(2f10.5)', mu, mv
  end do
  !$acc end data
end program
