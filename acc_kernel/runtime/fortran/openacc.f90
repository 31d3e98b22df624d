! The OpenACC 3.4 runtime API. A procedure whose name starts with `f_` is in openacc.c.
! The module `openacc_queues` is written from the table in toolchain/queue_routines.py.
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
  use openacc_queues
  use iso_c_binding, only: c_ptr, c_size_t
  implicit none
  private :: c_ptr, c_size_t

  ! Devices and queues
  interface
    integer(4) function acc_get_num_devices(dev_type) bind(c)
      integer(4), value :: dev_type
    end function
    subroutine acc_set_device_type(dev_type) bind(c)
      integer(4), value :: dev_type
    end subroutine
    subroutine acc_set_device(dev_type) bind(c)
      integer(4), value :: dev_type
    end subroutine
    integer(4) function acc_get_device_type() bind(c)
    end function
    integer(4) function acc_get_device() bind(c)
    end function
    subroutine acc_set_device_num(dev_num, dev_type) bind(c)
      integer(4), value :: dev_num, dev_type
    end subroutine
    integer(4) function acc_get_device_num(dev_type) bind(c)
      integer(4), value :: dev_type
    end function
    integer(c_size_t) function acc_get_property(dev_num, dev_type, property) bind(c)
      import
      integer(4), value :: dev_num, dev_type, property
    end function
    subroutine acc_init(dev_type) bind(c)
      integer(4), value :: dev_type
    end subroutine
    subroutine acc_init_device(dev_num, dev_type) bind(c)
      integer(4), value :: dev_num, dev_type
    end subroutine
    subroutine acc_shutdown(dev_type) bind(c)
      integer(4), value :: dev_type
    end subroutine
    subroutine acc_shutdown_device(dev_num, dev_type) bind(c)
      integer(4), value :: dev_num, dev_type
    end subroutine
    pure logical(4) function acc_on_device(dev_type) bind(c)
      integer(4), value :: dev_type
    end function
    logical(4) function acc_async_test_all() bind(c)
    end function
    logical(4) function acc_async_test_all_device(dev_num) bind(c)
      integer(4), value :: dev_num
    end function
    subroutine acc_wait_all() bind(c)
    end subroutine
    subroutine acc_wait_all_device(dev_num) bind(c)
      integer(4), value :: dev_num
    end subroutine
    subroutine acc_async_wait_all() bind(c)
    end subroutine
    integer(8) function acc_get_default_async() bind(c, name="f_acc_get_default_async")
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

  ! Device addresses
  interface
    type(c_ptr) function acc_malloc(bytes) bind(c)
      import
      integer(c_size_t), value :: bytes
    end function
    subroutine acc_free(data_dev) bind(c)
      import
      type(c_ptr), value :: data_dev
    end subroutine
    subroutine acc_map_data(data_arg, data_dev, bytes) bind(c)
      import
      type(*), dimension(*), target :: data_arg
      type(c_ptr), value :: data_dev
      integer(c_size_t), value :: bytes
    end subroutine
    subroutine acc_unmap_data(data_arg) bind(c)
      type(*), dimension(*), target :: data_arg
    end subroutine
    type(c_ptr) function acc_deviceptr(data_arg) bind(c)
      import
      type(*), dimension(*), target :: data_arg
    end function
    type(c_ptr) function acc_hostptr(data_dev) bind(c)
      import
      type(c_ptr), value :: data_dev
    end function
    subroutine acc_memcpy_to_device(data_dev_dest, data_host_src, bytes) bind(c)
      import
      type(c_ptr), value :: data_dev_dest
      type(*), dimension(*), target :: data_host_src
      integer(c_size_t), value :: bytes
    end subroutine
    subroutine acc_memcpy_from_device(data_host_dest, data_dev_src, bytes) bind(c)
      import
      type(*), dimension(*), target :: data_host_dest
      type(c_ptr), value :: data_dev_src
      integer(c_size_t), value :: bytes
    end subroutine
    subroutine acc_memcpy_device(data_dev_dest, data_dev_src, bytes) bind(c)
      import
      type(c_ptr), value :: data_dev_dest, data_dev_src
      integer(c_size_t), value :: bytes
    end subroutine
    subroutine acc_memcpy_d2d(data_arg_dest, data_arg_src, bytes, dev_num_dest, dev_num_src) &
        bind(c, name="f_acc_memcpy_d2d")
      type(*), dimension(*), target :: data_arg_dest, data_arg_src
      integer(4), value :: bytes, dev_num_dest, dev_num_src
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
