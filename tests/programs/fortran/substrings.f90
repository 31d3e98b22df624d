! Parts of strings, and arguments whose length is their caller's.
module words
  implicit none
  character(*), parameter :: suits(2) = ['club', 'star']
contains
  integer function rating(word)
    !$acc routine seq
    character(*), intent(in) :: word
    rating = 10 * len(word)
    if (word(1:1) == 's') rating = rating + 1
  end function
  integer function padded(word, longer)
    character(*), intent(in) :: word
    character(len(word) + 1), intent(in) :: longer
    character(2 * len(longer)) :: own
    padded = len(own) + transfer('a', 0_1)
  end function
  subroutine stamp(word)
    character(*), intent(inout) :: word
    word = '#'
  end subroutine
  subroutine by_mode(mode, a)
    character(len=*), intent(in) :: mode
    integer :: a(2), i
    !$acc parallel loop
    do i = 1, 2
      select case (trim(mode))
      case ('up', 'on')
        a(i) = i
      case default
        a(i) = -i
      end select
      if (mode(1:1) == 'd') a(i) = 10 * a(i)
    end do
  end subroutine
end module

program substrings
  use words
  implicit none
  character(7) :: names(2)
  character(2) :: row(3)
  integer :: a(2), b(2), i

  !$acc parallel loop
  do i = 1, 2
    names(i) = suits(i) // '-' // suits(i)(i:i + 1)
    names(i)(2:4) = names(i)(1:3)
    call stamp(names(i)(4:5))
    a(i) = rating(suits(i)) + rating('so') + padded('a', 'bc') + padded('abc', 'defg')
  end do
  row = ['aa', 'bb', 'cc']
  !$acc kernels
  row = eoshift(row, 1, 'zz')
  !$acc end kernels
  print '(2a8,2i4,3a3)', names, a, row
  call by_mode('up ', a)
  call by_mode('down', b)
  print '(4i4)', a, b
  names(1) = 'to'
  !$acc serial
  print '(3a,1pe10.2)', '<', trim(names(1)), '&
     >', 250.0
  !$acc end serial
end program
