! The data routines of the `openacc` module. Each takes an array, or a number of bytes from its
! start. That number, and a queue, may be either kind of integer. They are in openacc.c.
!
! Macros write every interface out: through `procedure(...)`, gfortran 12 passes no descriptor.
#define ARRAY type(*), target :: data_arg(..)
#define BYTES(kind) ARRAY; integer(kind), value :: bytes
#define QUEUE(kind) integer(kind), value :: async_arg
#define ON_QUEUE(name, kind) \
  subroutine f_/**/name(data_arg, async_arg); ARRAY; QUEUE(kind); end; \
  subroutine f_/**/name/**/_4(data_arg, bytes, async_arg); BYTES(4); QUEUE(kind); end; \
  subroutine f_/**/name/**/_8(data_arg, bytes, async_arg); BYTES(8); QUEUE(kind); end
#define GENERIC(name, procedure) \
  interface name; \
    procedure f_/**/name(data_arg); ARRAY; end; \
    procedure f_/**/name/**/_4(data_arg, bytes); BYTES(4); end; \
    procedure f_/**/name/**/_8(data_arg, bytes); BYTES(8); end; \
  end interface
#define DATA_ROUTINE(name) \
  GENERIC(name, subroutine); \
  interface name/**/_async; \
    ON_QUEUE(name/**/_async, 4); \
    ON_QUEUE(name/**/_async_handle, 8); \
  end interface

module openacc_data
  implicit none

  DATA_ROUTINE(acc_copyin)
  DATA_ROUTINE(acc_create)
  DATA_ROUTINE(acc_copyout)
  DATA_ROUTINE(acc_copyout_finalize)
  DATA_ROUTINE(acc_delete)
  DATA_ROUTINE(acc_delete_finalize)
  DATA_ROUTINE(acc_update_device)
  DATA_ROUTINE(acc_update_self)
  GENERIC(acc_is_present, logical function)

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
