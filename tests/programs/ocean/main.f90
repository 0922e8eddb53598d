! Public, private and contained procedures, recursion and a cycle.
module ocean
  implicit none
  private
  public :: ebb
  real(8), volatile :: level = 0
contains
  subroutine stir(rounds)
    integer, intent(in) :: rounds
    integer :: i
    do i = 1, 4000*rounds
      level = level/2 + i
    end do
  end subroutine

  recursive subroutine ebb(n)
    integer, intent(in) :: n
    call stir(n)
    if (n > 0) call flow(n - 1)
    level = level - 1
  end subroutine

  recursive subroutine flow(n)
    integer, intent(in) :: n
    if (n > 4) call flow(n - 4)
    if (n > 0) call ebb(n - 1)
    call stir(1)
  end subroutine
end module

program tides
  use ocean
  implicit none
  integer :: day
  do day = 1, 20
    call step(day)
  end do
contains
  subroutine step(n)
    integer, intent(in) :: n
    call ebb(n)
  end subroutine
end program
