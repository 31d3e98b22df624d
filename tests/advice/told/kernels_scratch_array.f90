! Should be told: dependence: `w` is scratch, so add `private(w) collapse(2)`; as it is, 14,400 tiny kernels are launched. Prints 768600.0.
program main
  integer, parameter :: m = 60
  real(8) :: a(m,m), w(6)
  !$acc kernels loop
  do j = 1, m
    do i = 1, m
      do k = 1, 6
        w(k) = k * i + j
      end do
      a(i,j) = maxval(w)
    end do
  end do
  print '(f14.1)', sum(a)
end program
