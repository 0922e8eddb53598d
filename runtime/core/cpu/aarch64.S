// The -pg hook and the change of stack. Compilers call the hook as any other function here, so
// it has no argument to keep.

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

	.hidden	cpu_init
function cpu_init
	ret
end cpu_init

	.section .note.GNU-stack, "", %progbits
