! acc: -fopenmp
! Module data, deferred tasks, atomics and threads' numbers in OpenMP target.
module scaling
  implicit none
  real(8) :: factor = 2
  !$omp declare target(factor)
contains
  pure real(8) function scaled(x)
    !$omp declare target
    real(8), intent(in) :: x
    scaled = factor * x
  end function
end module

program constructs
  use omp_lib
  use scaling
  implicit none
  real(8), allocatable :: a(:)
  real(8) :: total, t
  integer :: i, hits, numbers(0:3)
  logical :: on_host
  allocate(a(100))
  factor = 3
  !$omp target update to(factor)
  !$omp target enter data map(alloc: a)
  !$omp target teams loop private(t) nowait
  do i = 1, 100
    t = i
    a(i) = scaled(t)
  end do
  !$omp taskwait
  total = 0
  hits = 0
  !$OMP TARGET TEAMS DISTRIBUTE PARALLEL DO SIMD REDUCTION(+: total) MAP(hits)
  do i = 1, 100
    total = total + a(i)
    !$omp atomic
    hits = hits + 1
  end do
  !$omp target exit data map(from: a)
  !$omp target map(from: on_host, numbers)
  on_host = omp_is_initial_device()
  !$omp parallel num_threads(4)
  numbers(omp_get_thread_num()) = omp_get_num_threads() + omp_get_thread_num()
  !$omp end parallel
  !$omp end target
  !$ hits = hits + 1
  print '(l1, 7(1x, i0))', on_host, int(total), hits, int(a(100)), numbers
end program
