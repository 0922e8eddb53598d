! A private module procedure and a contained one, both small enough to be inlined.
module tide
  implicit none
  private
  public :: rise
  real, volatile :: level = 0
contains
  subroutine swell(height)
    real, intent(in) :: height
    level = level * 0.5 + height
  end subroutine

  subroutine rise(steps)
    integer, intent(in) :: steps
    integer :: i
    do i = 1, steps
      call swell(real(i))
      call ebb()
    end do
  contains
    subroutine ebb()
      level = level - 1
    end subroutine
  end subroutine
end module

program tides
  use tide
  call rise(command_argument_count())
end program
