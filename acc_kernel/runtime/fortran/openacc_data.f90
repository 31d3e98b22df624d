! The data routines of the `openacc` module. Each takes an array, or a number of bytes from its
! start in either kind of integer. They are in openacc.c.
!
! Every interface is written out: through `procedure(...)`, gfortran 12 passes no descriptor.
module openacc_data
  implicit none

  interface acc_copyin
    subroutine f_acc_copyin(data_arg)
      type(*), target :: data_arg(..)
    end subroutine
    subroutine f_acc_copyin_4(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes
    end subroutine
    subroutine f_acc_copyin_8(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
    end subroutine
  end interface

  interface acc_copyin_async
    subroutine f_acc_copyin_async(data_arg, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: async_arg
    end subroutine
    subroutine f_acc_copyin_async_4(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes, async_arg
    end subroutine
    subroutine f_acc_copyin_async_8(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
      integer(4), value :: async_arg
    end subroutine
  end interface

  interface acc_create
    subroutine f_acc_create(data_arg)
      type(*), target :: data_arg(..)
    end subroutine
    subroutine f_acc_create_4(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes
    end subroutine
    subroutine f_acc_create_8(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
    end subroutine
  end interface

  interface acc_create_async
    subroutine f_acc_create_async(data_arg, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: async_arg
    end subroutine
    subroutine f_acc_create_async_4(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes, async_arg
    end subroutine
    subroutine f_acc_create_async_8(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
      integer(4), value :: async_arg
    end subroutine
  end interface

  interface acc_copyout
    subroutine f_acc_copyout(data_arg)
      type(*), target :: data_arg(..)
    end subroutine
    subroutine f_acc_copyout_4(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes
    end subroutine
    subroutine f_acc_copyout_8(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
    end subroutine
  end interface

  interface acc_copyout_async
    subroutine f_acc_copyout_async(data_arg, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: async_arg
    end subroutine
    subroutine f_acc_copyout_async_4(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes, async_arg
    end subroutine
    subroutine f_acc_copyout_async_8(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
      integer(4), value :: async_arg
    end subroutine
  end interface

  interface acc_copyout_finalize
    subroutine f_acc_copyout_finalize(data_arg)
      type(*), target :: data_arg(..)
    end subroutine
    subroutine f_acc_copyout_finalize_4(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes
    end subroutine
    subroutine f_acc_copyout_finalize_8(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
    end subroutine
  end interface

  interface acc_copyout_finalize_async
    subroutine f_acc_copyout_finalize_async(data_arg, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: async_arg
    end subroutine
    subroutine f_acc_copyout_finalize_async_4(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes, async_arg
    end subroutine
    subroutine f_acc_copyout_finalize_async_8(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
      integer(4), value :: async_arg
    end subroutine
  end interface

  interface acc_delete
    subroutine f_acc_delete(data_arg)
      type(*), target :: data_arg(..)
    end subroutine
    subroutine f_acc_delete_4(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes
    end subroutine
    subroutine f_acc_delete_8(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
    end subroutine
  end interface

  interface acc_delete_async
    subroutine f_acc_delete_async(data_arg, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: async_arg
    end subroutine
    subroutine f_acc_delete_async_4(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes, async_arg
    end subroutine
    subroutine f_acc_delete_async_8(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
      integer(4), value :: async_arg
    end subroutine
  end interface

  interface acc_delete_finalize
    subroutine f_acc_delete_finalize(data_arg)
      type(*), target :: data_arg(..)
    end subroutine
    subroutine f_acc_delete_finalize_4(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes
    end subroutine
    subroutine f_acc_delete_finalize_8(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
    end subroutine
  end interface

  interface acc_delete_finalize_async
    subroutine f_acc_delete_finalize_async(data_arg, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: async_arg
    end subroutine
    subroutine f_acc_delete_finalize_async_4(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes, async_arg
    end subroutine
    subroutine f_acc_delete_finalize_async_8(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
      integer(4), value :: async_arg
    end subroutine
  end interface

  interface acc_update_device
    subroutine f_acc_update_device(data_arg)
      type(*), target :: data_arg(..)
    end subroutine
    subroutine f_acc_update_device_4(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes
    end subroutine
    subroutine f_acc_update_device_8(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
    end subroutine
  end interface

  interface acc_update_device_async
    subroutine f_acc_update_device_async(data_arg, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: async_arg
    end subroutine
    subroutine f_acc_update_device_async_4(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes, async_arg
    end subroutine
    subroutine f_acc_update_device_async_8(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
      integer(4), value :: async_arg
    end subroutine
  end interface

  interface acc_update_self
    subroutine f_acc_update_self(data_arg)
      type(*), target :: data_arg(..)
    end subroutine
    subroutine f_acc_update_self_4(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes
    end subroutine
    subroutine f_acc_update_self_8(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
    end subroutine
  end interface

  interface acc_update_self_async
    subroutine f_acc_update_self_async(data_arg, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: async_arg
    end subroutine
    subroutine f_acc_update_self_async_4(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes, async_arg
    end subroutine
    subroutine f_acc_update_self_async_8(data_arg, bytes, async_arg)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
      integer(4), value :: async_arg
    end subroutine
  end interface

  interface acc_is_present
    logical function f_acc_is_present(data_arg)
      type(*), target :: data_arg(..)
    end function
    logical function f_acc_is_present_4(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(4), value :: bytes
    end function
    logical function f_acc_is_present_8(data_arg, bytes)
      type(*), target :: data_arg(..)
      integer(8), value :: bytes
    end function
  end interface

  interface acc_pcopyin
    procedure f_acc_copyin, f_acc_copyin_4, f_acc_copyin_8
  end interface
  interface acc_present_or_copyin
    procedure f_acc_copyin, f_acc_copyin_4, f_acc_copyin_8
  end interface
  interface acc_pcreate
    procedure f_acc_create, f_acc_create_4, f_acc_create_8
  end interface
  interface acc_present_or_create
    procedure f_acc_create, f_acc_create_4, f_acc_create_8
  end interface
end module
