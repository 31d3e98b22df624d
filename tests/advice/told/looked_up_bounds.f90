! Should be told: low-parallelism: 5 gangs leave a GPU idle; run the `b` loop on the host, or put `gang` on the inner nest. Prints 9831553.7.
program main
  integer, parameter :: nb = 5, m = 96
  integer :: ni(nb), nj(nb), nk(nb), b, i, j, k
  real(8), allocatable :: q(:,:,:,:)
  allocate(q(m,m,m,nb)); q = 1
  ni = m; nj = m - 2; nk = m - 4
  !$acc data copy(q) copyin(ni, nj, nk)
  do it = 1, 12
  !$acc parallel loop gang
  do b = 1, nb
    !$acc loop vector collapse(3)
    do k = 1, nk(b)
      do j = 1, nj(b)
        do i = 1, ni(b)
          q(i,j,k,b) = sqrt(q(i,j,k,b) + 3)
        end do
      end do
    end do
  end do
  end do
  !$acc end data
  print '(f12.1)', sum(q)
end program
