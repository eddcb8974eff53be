#include "task/target/tags.h"

#include <fnmatch.h>

#define ARM32 "-mtriple=armv7a-linux-gnueabihf -mattr=+neon,+vfp4,+thumb2"
#define ARM64 "-mtriple=aarch64-linux-gnu -mattr=+neon"
#define ANDROID "-mtriple=arm64-linux-android -mattr=+neon"

/* Every row that matches counts, and an earlier row's option stands. */
static const struct {
	const char *pattern;
	const char *meaning;
} tags[] = {
	{ "nvidia/tesla-k80", "cuda -arch=sm_37" },
	{ "nvidia/tesla-k[24]0", "cuda -arch=sm_35" },
	{ "nvidia/@(tesla-m[46]0|geforce-gtx-9[5-8]0?(-ti))", "cuda -arch=sm_52" },
	{ "nvidia/@(jetson-nano|jetson-tx1|tegra-x1)", "cuda -arch=sm_53" },
	{ "nvidia/@(tesla-p100|quadro-gp100)", "cuda -arch=sm_60" },
	{ "nvidia/@(tesla-p4?(0)|quadro-p[0-9]*|geforce-gtx-10*|nvidia-titan-x?(p))",
	  "cuda -arch=sm_61" },
	{ "nvidia/jetson-tx2", "cuda -arch=sm_62" },
	{ "nvidia/@(nvidia-v100|nvidia-titan-v|quadro-gv100)", "cuda -arch=sm_70" },
	{ "nvidia/jetson-agx-xavier", "cuda -arch=sm_72" },
	{ "nvidia/@(nvidia-t4|nvidia-titan-rtx|quadro-rtx-*|geforce-rtx-20*)", "cuda -arch=sm_75" },
	{ "nvidia/nvidia-@(a100|a30)", "cuda -arch=sm_80" },
	{ "nvidia/@(nvidia-a@(2|10|10g|16|40)|rtx-a*|geforce-rtx-30*)", "cuda -arch=sm_86" },
	{ "nvidia/jetson*-orin-*", "cuda -arch=sm_87" },
	{ "nvidia/geforce-rtx-40*", "cuda -arch=sm_89" },
	{ "nvidia/nvidia-h[12]00", "cuda -arch=sm_90a" },
	{ "nvidia/?*", "cuda -max_threads_per_block=1024 -max_shared_memory_per_block=49152" },

	{ "apple/?*-gpu-restricted", "metal -max_threads_per_block=256" },
	{ "apple/?*-gpu*", "metal -max_threads_per_block=1024 -max_shared_memory_per_block=32768" },

	{ "qcom/hexagon-?*", "hexagon" },
	{ "qcom/adreno-opencl*", "opencl -device=adreno" },
	{ "qcom/adreno-vulkan*", "vulkan -device=adreno" },

	{ "aws/cpu/c5.large", "llvm -num-cores=1" },
	{ "aws/cpu/c5.xlarge", "llvm -num-cores=2" },
	{ "aws/cpu/c5.2xlarge", "llvm -num-cores=4" },
	{ "aws/cpu/c5.4xlarge", "llvm -num-cores=8" },
	{ "aws/cpu/c5.9xlarge", "llvm -num-cores=18" },
	{ "aws/cpu/c5.12xlarge", "llvm -num-cores=24 -mcpu=cascadelake" },
	{ "aws/cpu/c5.18xlarge", "llvm -num-cores=36" },
	{ "aws/cpu/c5.24xlarge", "llvm -num-cores=48 -mcpu=cascadelake" },
	{ "aws/cpu/c5.?*", "llvm -mcpu=skylake-avx512" },
	{ "aws/cpu/?*", "llvm -keys=x86,cpu" },

	{ "raspberry-pi/4b-aarch64", "llvm -mcpu=cortex-a72 -num-cores=4" },
	{ "raspberry-pi/?*", "llvm " ARM64 },

	{ "arm/pixel2", "llvm -model=snapdragon835 " ANDROID },
	{ "arm/mate10?(pro)", "llvm -model=kirin970 " ANDROID },
	{ "arm/p20?(pro)", "llvm -model=kirin970 " ANDROID },
	{ "arm/rasp3b", "llvm -model=bcm2837 -mtriple=armv7l-linux-gnueabihf -mattr=+neon" },
	{ "arm/rasp4b", "llvm -mtriple=armv8l-linux-gnueabihf" },
	{ "arm/rasp4b?(64)", "llvm -model=bcm2711 -mcpu=cortex-a72 " ARM64 },
	{ "arm/rk3399", "llvm -model=rk3399 " ARM64 },
	{ "arm/pynq", "llvm -model=pynq -mtriple=armv7a-linux-eabi -mattr=+neon" },
	{ "arm/ultra96", "llvm -model=ultra96 " ARM64 },
	{ "arm/beagleai", "llvm -model=beagleai -mcpu=cortex-a15 " ARM32 },
	{ "arm/stm32mp1", "llvm -model=stm32mp1 -mcpu=cortex-a7 " ARM32 },
	{ "arm/thunderx", "llvm -model=thunderx -mcpu=thunderxt88 " ARM64 },
	{ "arm/?*", "llvm -device=arm_cpu" },

	{ "riscv/sifive-e31", "llvm -model=sifive-e31 -mcpu=sifive-e31" },
	{ "riscv/sifive-e76", "llvm -model=sifive-e76 -mcpu=sifive-e76" },
	{ "riscv/sifive-u54", "llvm -model=sifive-u54 -mcpu=sifive-u54" },
	{ "riscv/sifive-u74", "llvm -model=sifive-u74 -mcpu=sifive-u74" },
	{ "riscv/licheepi3a", "llvm -mcpu=spacemit-x60 -num-cores=8" },
	{ "riscv/spacemit-k3", "llvm -mcpu=spacemit-x100 -num-cores=8" },
	{ "riscv/sifive-e*", "llvm -mtriple=riscv32-unknown-linux-gnu" },
	{ "riscv/?*", "llvm -device=riscv_cpu -mtriple=riscv64-unknown-linux-gnu" },
};

const char *tag_next_meaning(const char *tag, size_t *row)
{
	while (*row < ARRAY_SIZE(tags))
		if (fnmatch(tags[(*row)++].pattern, tag, FNM_EXTMATCH) == 0)
			return tags[*row - 1].meaning;
	return NULL;
}
