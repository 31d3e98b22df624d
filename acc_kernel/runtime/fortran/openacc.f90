! The OpenACC 3.4 runtime API. A procedure whose name starts with `f_` is in openacc.c.
! The module `acc_openacc_routines` is written from the table in source/openacc_routines.py.
module openacc_kinds
  implicit none
  ! As with NVIDIA's compiler, a handle is wide enough for a CUDA stream: programs keep one there.
  integer, parameter :: acc_device_kind = 4, acc_device_property_kind = 4, acc_handle_kind = 8
  integer, parameter :: acc_device_property = acc_device_property_kind
  integer(4), parameter :: acc_device_none = 0, acc_device_default = 1, acc_device_host = 2, &
    acc_device_not_host = 3, acc_device_nvidia = 4, acc_device_radeon = 5, &
    acc_device_multicore = 6, acc_device_current = 7
  integer(4), parameter :: acc_property_memory = 1, acc_property_free_memory = 2, &
    acc_property_shared_memory_support = 3, acc_property_name = 65537, &
    acc_property_vendor = 65538, acc_property_driver = 65539
  integer(8), parameter :: acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3
  integer(4), parameter :: openacc_version = 202506
end module

! Each interface is written out: through `procedure(...)`, gfortran 12 loses `value` on the way.
module openacc
  use openacc_kinds
  use openacc_data
  use acc_openacc_routines
  implicit none

  interface
    pure logical(4) function acc_on_device(dev_type) bind(c)
      integer(4), value :: dev_type
    end function
  end interface
  interface acc_wait_any
    integer(4) function f_acc_wait_any(count, wait_arg) bind(c)
      integer(4), value :: count
      integer(4) :: wait_arg(*)
    end function
    integer(4) function f_acc_wait_any_8(count, wait_arg) bind(c)
      integer(4), value :: count
      integer(8) :: wait_arg(*)
    end function
  end interface
  interface acc_wait_any_device
    integer(4) function f_acc_wait_any_device(count, wait_arg, dev_num) bind(c)
      integer(4), value :: count, dev_num
      integer(4) :: wait_arg(*)
    end function
    integer(4) function f_acc_wait_any_device_8(count, wait_arg, dev_num) bind(c)
      integer(4), value :: count, dev_num
      integer(8) :: wait_arg(*)
    end function
  end interface
  interface acc_get_property_string
    subroutine f_acc_get_property_string(dev_num, dev_type, property, string)
      integer(4), value :: dev_num, dev_type, property
      character(*), intent(out) :: string
    end subroutine
  end interface


contains

  ! The translator turns these calls into directives, so they run only where directives are ignored.
  subroutine acc_attach(ptr_addr)
    type(*), dimension(..), target :: ptr_addr
  end subroutine
  subroutine acc_attach_async(ptr_addr, async_arg)
    type(*), dimension(..), target :: ptr_addr
    type(*) :: async_arg
  end subroutine
  subroutine acc_detach(ptr_addr)
    type(*), dimension(..), target :: ptr_addr
  end subroutine
  subroutine acc_detach_async(ptr_addr, async_arg)
    type(*), dimension(..), target :: ptr_addr
    type(*) :: async_arg
  end subroutine
  subroutine acc_detach_finalize(ptr_addr)
    type(*), dimension(..), target :: ptr_addr
  end subroutine
  subroutine acc_detach_finalize_async(ptr_addr, async_arg)
    type(*), dimension(..), target :: ptr_addr
    type(*) :: async_arg
  end subroutine

end module
