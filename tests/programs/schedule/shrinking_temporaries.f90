! Array assignments that need a temporary, whose length changes from trip to trip.
program shrinking
  implicit none
  integer :: m = 19, n = 3001, i, j, k, l
  integer, allocatable :: a(:,:,:)
  allocate (a(m,m,n))
  a = reshape([(mod(i * 7, 23), i = 1, m * m * n)], shape(a))
  !$acc parallel loop copy(a)
  do l = 1, n
    do k = 1, m
      a(k:m,k,l) = mod(a(k:m,k,l) + a(k,k,l), 101)
      do j = k, 1, -4
        a(1:j,k+1:m,l) = mod(a(j:1:-1,k:m-1,l) + 1, 101)
      end do
    end do
  end do
  print '(i0)', sum([(int(sum(a(:,:,l) * spread([(i, i = 1, m)], 2, m)), 8) * mod(l, 7), l = 1, n)])
end program
