// The -pg hook and the changes of stack. Compilers call the hook as any other function here, so
// it has no argument to keep.
#include <sys/syscall.h>

#include "runtime/core/hook_layout.h"

	.macro	function name
	.p2align 4
	.globl	\name
	.type	\name, %function
\name:
	.cfi_startproc
	hint	#34 // bti c
	.endm

	.macro	end name
	.cfi_endproc
	.size	\name, . - \name
	.endm

	.section arcprof_hooks, "ax", %progbits

// gcc passes its caller's return address and clang 14 does not, but both make a frame record.
function _mcount
	mov	x1, x30
	ldr	x30, [x29, 8]
	.cfi_register x30, x1
	hint	#7 // xpaclri
	mov	x0, x30
	mov	x30, x1
	.cfi_restore x30
	b	counting_call
end _mcount

	.globl	mcount
	.type	mcount, %function
	.set	mcount, _mcount

	.text

	.hidden	cpu_run_on_stack
function cpu_run_on_stack
	stp	x29, x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov	x29, sp
	.cfi_def_cfa_register x29
	and	sp, x2, -16
	mov	x2, x0
	mov	x0, x1
	blr	x2
	mov	sp, x29
	ldp	x29, x30, [sp], 16
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
	ret
end cpu_run_on_stack

	.macro	thunks name, target
	.hidden	\name
function \name
	.set	number, 0
	.rept	THUNKS
	.if	number
	hint	#34 // bti c
	.endif
	mov	w3, number
	b	\target
	.p2align 4
	.set	number, number + 1
	.endr
end \name
	.endm

	thunks	cpu_notify_thunks, threads_notify
	thunks	cpu_signal_thunks, signal_entry

// Jumps to the handler that `signals_dispatch` names, if any, in the frame that it has moved.
	.hidden	signal_entry
function signal_entry
	mov	x4, sp
	mov	x5, x30
	stp	x29, x30, [sp, -48]!
	.cfi_def_cfa_offset 48
	.cfi_offset x29, -48
	.cfi_offset x30, -40
	stp	x0, x1, [sp, 16]
	str	x2, [sp, 32]
	bl	signals_dispatch
	mov	x16, x0
	mov	x3, x1
	ldp	x0, x1, [sp, 16]
	ldr	x2, [sp, 32]
	ldp	x29, x30, [sp], 48
	.cfi_def_cfa_offset 0
	.cfi_restore x29
	.cfi_restore x30
	cbz	x16, 1f
	.irp	register, x1, x2, x29, sp
	add	\register, \register, x3
	.endr
	br	x16
1:	ret
end signal_entry

	.hidden	cpu_resume_wait, cpu_resume_unmasked
	.globl	cpu_resume_unmasked
function cpu_resume_wait
	mov	x1, x0
	mov	x0, 2 // SIG_SETMASK
	mov	x2, 0
	mov	x3, 8
	mov	x8, SYS_rt_sigprocmask
	svc	0
cpu_resume_unmasked:
	mov	x8, SYS_restart_syscall
	svc	0
	ret
end cpu_resume_wait

	.hidden	cpu_init
function cpu_init
	ret
end cpu_init

// This keeps a `.text` in the library, without which gdb aborts.
	.section .text.arcprof, "ax", %progbits
	nop

	.section .rodata
	.p2align 3
	.globl	cpu_signal_return
	.hidden	cpu_signal_return
cpu_signal_return:
	.quad	0

	.section .note.gnu.property, "a"
	.p2align 3
	.long	4, 16, 5 // The sizes of the name and the content, and NT_GNU_PROPERTY_TYPE_0.
	.asciz	"GNU"
	.long	0xc0000000, 4, 3 // Fit for branch target identification and signed returns.
	.p2align 3

	.section .note.GNU-stack, "", %progbits
