! The dummy has one column more than its argument.
! expect: partly-present f larger than its argument
module phys
contains
  subroutine damp(f, nz, nc)
    real(8) :: f(nz, nc+1)
    !$acc parallel loop collapse(2) present(f)
    do j = 1, nc
      do k = 1, nz
        f(k,j) = f(k,j) / 2
      end do
    end do
  end subroutine
end module
program main
  use phys
  real(8), allocatable :: tend(:,:)
  allocate(tend(12,50)); tend = 4
  !$acc enter data copyin(tend)
  call damp(tend, 12, 50)
  !$acc exit data copyout(tend)
  print '(f8.1)', sum(tend)
end program
