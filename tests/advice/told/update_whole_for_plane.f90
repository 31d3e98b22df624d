! Should be told: unused-transfer: the host reads only `q(:,:,1)` of each `update host(q)`; update that plane. Prints 839680.0.
program main
  integer, parameter :: n = 32
  real(8), allocatable :: q(:,:,:)
  real(8) :: total
  allocate(q(n,n,n)); q = 0; total = 0
  !$acc data copyin(q)
  do it = 1, 40
    !$acc parallel loop collapse(3)
    do k = 1, n
      do j = 1, n
        do i = 1, n
          q(i,j,k) = q(i,j,k) + 1
        end do
      end do
    end do
    !$acc update host(q)
    total = total + sum(q(:,:,1))
  end do
  !$acc end data
  print '(f12.1)', total
end program
