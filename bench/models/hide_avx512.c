/*
 * Preloaded, this makes CPUID trap, and answers it as a CPU with only AVX2 would. So our kernels,
 * the compiler and the peers all choose their code for AVX2, on cores whose speed is known.
 */
#include <asm/prctl.h>
#include <cpuid.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

/* AVX-512, AMX and AVX-VNNI, in leaf 7. */
#define HIDDEN_IN_EBX 0xdc230000U
#define HIDDEN_IN_ECX 0x00005842U
#define HIDDEN_IN_EDX 0x03c0010cU
#define HIDDEN_IN_SUBLEAF_1 0x00000030U

static void answer(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	unsigned leaf = (unsigned)registers[REG_RAX], subleaf = (unsigned)registers[REG_RCX];
	unsigned eax, ebx, ecx, edx;
	const void *instruction;

	memcpy(&instruction, &registers[REG_RIP], sizeof(instruction));
	if (info->si_code != SI_KERNEL || memcmp(instruction, "\x0f\xa2", 2) != 0) {
		signal(number, SIG_DFL);
		return;
	}
	syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1);
	__cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
	syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
	if (leaf == 7 && subleaf == 0) {
		ebx &= ~HIDDEN_IN_EBX;
		ecx &= ~HIDDEN_IN_ECX;
		edx &= ~HIDDEN_IN_EDX;
	}
	registers[REG_RAX] = leaf == 7 && subleaf == 1 ? eax & ~HIDDEN_IN_SUBLEAF_1 : eax;
	registers[REG_RBX] = ebx;
	registers[REG_RCX] = ecx;
	registers[REG_RDX] = edx;
	registers[REG_RIP] += 2;
}

__attribute__((constructor)) static void start_trapping(void)
{
	const struct sigaction action = { .sa_sigaction = answer, .sa_flags = SA_SIGINFO };

	/* It handles SIGSEGV itself, and its driver has already chosen the instructions. */
	if (strcmp(program_invocation_short_name, "cc1") == 0)
		return;
	sigaction(SIGSEGV, &action, NULL);
	if (syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0) < 0) {
		perror("this CPU cannot trap CPUID");
		_exit(EXIT_FAILURE);
	}
}
