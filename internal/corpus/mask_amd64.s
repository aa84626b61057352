//go:build !purego

#include "textflag.h"

// MATCH16 sets result to the mask of the 16 bytes at offset. A byte b is <= limit if min(b, limit) == b.
#define MATCH16(offset, result) \
	MOVOU    offset(SI), X3 \
	MOVO     X3, X4         \
	MOVO     X3, X5         \
	PMINUB   X0, X4         \
	PCMPEQB  X3, X4         \
	PCMPEQB  X1, X5         \
	PCMPEQB  X2, X3         \
	POR      X5, X4         \
	POR      X3, X4         \
	PMOVMSKB X4, result

// func computeMask(block *[64]byte, set *byteSet) uint64
TEXT ·computeMask(SB), NOSPLIT, $0-24
	MOVQ  block+0(FP), SI
	MOVQ  set+8(FP), DI
	MOVOU 0(DI), X0
	MOVOU 16(DI), X1
	MOVOU 32(DI), X2
	MATCH16(0, AX)
	MATCH16(16, BX)
	MATCH16(32, CX)
	MATCH16(48, DX)
	SHLQ  $16, BX
	SHLQ  $32, CX
	SHLQ  $48, DX
	ORQ   BX, AX
	ORQ   DX, CX
	ORQ   CX, AX
	MOVQ  AX, ret+16(FP)
	RET
