! What the generated glue uses, under names that cannot clash with a program's own.
module acc_glue_intrinsics
  implicit none
  intrinsic :: allocated, associated, is_contiguous, kind, lbound, len, loc, merge, present
  intrinsic :: shape, size, storage_size
end module

module acc_glue
  use acc_glue_intrinsics, only: acc__allocated => allocated, acc__associated => associated, &
    acc__is_contiguous => is_contiguous, acc__lbound => lbound, acc__loc => loc, &
    acc__merge => merge, acc__present => present, acc__size => size, &
    acc__storage_size => storage_size, acc__kind => kind, acc__len => len, acc__shape => shape
  use iso_c_binding, only: acc__point => c_f_pointer, acc__pointer => c_ptr
  implicit none

  interface
    subroutine acc__end() bind(c, name="acc_rt_end")
    end subroutine
    subroutine acc__expire(host, bytes) bind(c, name="acc_rt_expire")
      integer(8), value :: host, bytes
    end subroutine
  end interface

contains

  type(acc__pointer) function acc__address(slot)
    integer(8), value :: slot
    acc__address = transfer(slot, acc__address)
  end function

end module
