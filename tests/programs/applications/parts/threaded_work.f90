! Only the host runs this, though another file might have called it from a region.
module work
  use omp_lib
contains
  subroutine advance(a)
    integer :: a(4), t
    !$omp parallel do
    do t = 1, 4
      if (omp_get_thread_num() >= 0) a(t) = 2*a(t)
    end do
  end subroutine
end module
