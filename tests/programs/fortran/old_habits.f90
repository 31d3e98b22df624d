! Host code that the parser's grammar lacks, and storage that has two names.
interface
  subroutine fill(x, *)
    integer :: x(3)
  end subroutine
end interface
integer :: a(4), b(2, 2), i
integer, target :: first(2), second
integer, pointer :: p(:), q
logical :: odd(4)
equivalence (a, b)
common // p, q

b = 0
call fill(a, *10)
print *, 'not reached'
10 odd = [.true., .false., .true., .false.]
forall (i = 1:4, odd(i))
  b(mod(i, 2), (i + 1) / 2) = -b(1, (i + 1) / 2)
end forall
!$acc kernels
forall (i = 1:4, odd(i)) a(i) = 10 * a(i)
!$acc end kernels
print '(4i4)', b

p => first
q => second
q = 6
!$acc parallel loop
do i = 1, 2
  p(i) = i * second
end do
call show(p)
call show()
contains
subroutine show(given)
  integer, optional :: given(:)
  !$acc data copyin(given)
  !$acc host_data use_device(given)
  print '(l1)', present(given)
  !$acc end host_data
  !$acc end data
  if (present(given)) print '(2i3)', given
end subroutine
end

subroutine fill(x, *)
  integer :: x(3)
  !$acc parallel loop
  do i = 1, 3
    x(i) = i
  end do
  return 1
end
