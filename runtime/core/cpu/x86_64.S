// The -pg hooks, which run before a function has put its arguments away, and the changes of stack.
#include <sys/syscall.h>

#include "runtime/core/hook_layout.h"

	.macro	function name
	.globl	\name
	.type	\name, @function
\name:
	.cfi_startproc
	.endm

	.macro	end name
	.cfi_endproc
	.size	\name, . - \name
	.endm

// `count_if_known` of counting.c, with the table in r11. That is the only register that a -pg hook may
// change, as r10 can hold a static chain or a realigned frame's base. Falls through if the call is
// not in the table.
	.macro	count_call from, low_half, keeps_rax=1
	.if	\keeps_rax
	mov	%rax, -8(%rsp)
	.endif
	imul	$HASH_FACTOR, (%rsp), %eax
	bswap	%eax
	add	\low_half, %eax
	and	TABLE_OPEN_MASK(%r11), %eax
	add	TABLE_HEADS(%r11, %rax, 8), %r11
1:	mov	(%rsp), %rax
	cmp	KEY_ADDRESS(%r11), %rax
	jne	2f
	mov	\from, %rax
	cmp	KEY_FROM(%r11), %rax
	jne	2f
	.if	\keeps_rax
	mov	-8(%rsp), %rax
	.endif
	incq	KEY_COUNT(%r11)
	ret
2:	mov	KEY_LINK(%r11), %r11
	test	%r11, %r11
	jnz	1b
	.if	\keeps_rax
	mov	-8(%rsp), %rax
	.endif
	.endm

	.hidden	hooks_have_begun
	.macro	far_hook from
	cmpb	$0, hooks_have_begun(%rip)
	je	3f
	mov	hook_table@gottpoff(%rip), %r11
	mov	%fs:(%r11), %r11
	count_call \from, \from
3:
	.endm

	.section arcprof_hooks, "ax", @progbits

	.p2align 6
function mcount
	endbr64
	far_hook 8(%rbp)
	mov	8(%rbp), %r11
	jmp	missed
end mcount

	.globl	_mcount
	.type	_mcount, @function
	.set	_mcount, mcount

	.p2align 6
function __fentry__
	endbr64
	far_hook 8(%rsp)
	// Around the call in a nested function, gcc pushes r10 over the return address.
	mov	(%rsp), %r11
	cmpw	$0x5a41, (%r11) // pop %r10
	mov	8(%rsp), %r11
	jne	missed
	mov	16(%rsp), %r11
	jmp	missed
end __fentry__

// The caller's return address is in r11. The C code uses no vector register.
	.hidden	missed
function missed
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	and	$-16, %rsp
	.irp	register, rax, rcx, rdx, rsi, rdi, r8, r9, r10
	push	%\register
	.endr
	mov	%r11, %rdi
	mov	8(%rbp), %rsi
	call	counting_missed_call
	.irp	register, r10, r9, r8, rdi, rsi, rdx, rcx, rax
	pop	%\register
	.endr
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
end missed

// The page that near_hooks.c copies. Each hook ends in a jump to the real one, for a miss. Up to
// its `ret`, `mcount` just fits one cache line; a second would cost each call a cycle or two.
	.macro	near_hook number, from, low_half, keeps_rax
	.org	near_hooks_page + NEAR_HOOK_SIZE * (\number + 1), 0xcc
	.ifnb	\from
	mov	%fs:0, %r11
	count_call \from, \low_half, \keeps_rax
	jmp	*near_hooks_page + 8 * \number(%rip)
	.else
	ret
	.endif
	.endm

	.section .rodata
	.globl	near_hooks_page
	.hidden	near_hooks_page
near_hooks_page:
	near_hook 0, 8(%rbp), 8(%rbp), 1
	near_hook 1, 8(%rsp), 8(%rsp), 1
	near_hook 2, %rsi, %esi, 0
	near_hook 3, $0, $0, 0
	near_hook 4
	.org	near_hooks_page + NEAR_HOOK_SIZE * (NEAR_HOOKS + 1), 0xcc

	.text

#define SAVED_STATE 0xe7 // x87, SSE, AVX and AVX-512
#define SAVED_SIZE 2688
#define SAVED_HEADER 512

	.hidden	cpu_run_on_stack
function cpu_run_on_stack
	push	%rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	sub	$SAVED_SIZE, %rdx
	and	$-64, %rdx
	mov	%rdx, %rsp
	mov	%rdi, %r11
	mov	%rsi, %rdi
	cmpb	$0, has_xsave(%rip)
	je	1f
	xor	%edx, %edx
	.irp	word, 0, 1, 2, 3, 4, 5, 6, 7
	mov	%rdx, SAVED_HEADER + 8 * \word(%rsp)
	.endr
	mov	$SAVED_STATE, %eax
	xsave	(%rsp)
	call	*%r11
	xor	%edx, %edx
	mov	$SAVED_STATE, %eax
	xrstor	(%rsp)
	jmp	2f
1:	fxsave	(%rsp)
	call	*%r11
	fxrstor	(%rsp)
2:	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
end cpu_run_on_stack

	.macro	thunks name, target
	.p2align 4
	.hidden	\name
function \name
	.set	number, 0
	.rept	THUNKS
	endbr64
	mov	$number, %ecx
	jmp	\target
	.p2align 4, 0xcc
	.set	number, number + 1
	.endr
end \name
	.endm

	thunks	cpu_notify_thunks, threads_notify
	thunks	cpu_signal_thunks, signal_entry

// Jumps to the handler that `signals_dispatch` names, if any, in the frame that it has moved.
	.hidden	signal_entry
function signal_entry
	mov	%rsp, %r8
	mov	(%rsp), %r9
	.irp	register, rdi, rsi, rdx
	push	%\register
	.cfi_adjust_cfa_offset 8
	.endr
	call	signals_dispatch
	mov	%rax, %r11
	mov	%rdx, %rcx
	.irp	register, rdx, rsi, rdi
	pop	%\register
	.cfi_adjust_cfa_offset -8
	.endr
	test	%r11, %r11
	jz	1f
	.irp	register, rsi, rdx, rsp
	add	%rcx, %\register
	.endr
	xor	%eax, %eax
	jmp	*%r11
1:	ret
end signal_entry

	.hidden	cpu_resume_wait, cpu_resume_unmasked
	.globl	cpu_resume_unmasked
function cpu_resume_wait
	mov	%rdi, %rsi
	mov	$2, %edi // SIG_SETMASK
	xor	%edx, %edx
	mov	$8, %r10d
	mov	$SYS_rt_sigprocmask, %eax
	syscall
cpu_resume_unmasked:
	mov	$SYS_restart_syscall, %eax
	syscall
	ret
end cpu_resume_wait

	.hidden	cpu_init
function cpu_init
	mov	%rbx, %r8
	.cfi_register %rbx, %r8
	mov	$1, %eax
	cpuid
	mov	%r8, %rbx
	.cfi_restore %rbx
	bt	$27, %ecx // OSXSAVE
	setc	has_xsave(%rip)
	ret
end cpu_init

	.lcomm	has_xsave, 1

// Unwinders know this by its bytes and its lack of rules, and gdb by its name. The section keeps a
// `.text` in the library, without which gdb aborts.
	.section .text.arcprof, "ax", @progbits
	nop
	.type	__restore_rt, @function
__restore_rt:
	mov	$SYS_rt_sigreturn, %rax
	syscall
	.size	__restore_rt, . - __restore_rt

	.section .data.rel.ro, "aw"
	.p2align 3
	.globl	cpu_signal_return
	.hidden	cpu_signal_return
cpu_signal_return:
	.quad	__restore_rt

	.section .note.gnu.property, "a"
	.p2align 3
	.long	4, 16, 5 // The sizes of the name and the content, and NT_GNU_PROPERTY_TYPE_0.
	.asciz	"GNU"
	.long	0xc0000002, 4, 3 // Fit for indirect branch tracking and a shadow stack.
	.p2align 3

	.section .note.GNU-stack, "", @progbits
