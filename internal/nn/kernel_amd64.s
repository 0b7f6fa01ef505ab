//go:build !purego

#include "textflag.h"

#define LOAD(left, right) \
	VMOVUPS (R8), left    \
	VMOVUPS 32(R8), right \
	ADDQ    R9, R8

#define ACCUMULATE(from, left, right) \
	VBROADCASTSS from, Y10      \
	VFMADD231PS  Y8, Y10, left  \
	VFMADD231PS  Y9, Y10, right

#define STORE(left, right) \
	VMAXPS  left, Y10, left   \
	VMAXPS  right, Y10, right \
	VMOVUPS left, (R8)        \
	VMOVUPS right, 32(R8)     \
	ADDQ    DX, R8

// The tile stays in Y0 to Y7, two registers a row, for the whole sum over k.
TEXT ·tile(SB), NOSPLIT, $0-76
	MOVQ k+0(FP), CX
	MOVQ n+8(FP), DX
	MOVQ a+16(FP), SI
	MOVQ aRowStep+24(FP), AX
	MOVQ aStep+32(FP), BX
	MOVQ b+40(FP), DI
	MOVQ base+48(FP), R8
	MOVQ baseRowStep+56(FP), R9
	SHLQ $2, DX
	SHLQ $2, AX
	SHLQ $2, BX
	SHLQ $2, R9
	LEAQ (AX)(AX*2), R10

	LOAD(Y0, Y1)
	LOAD(Y2, Y3)
	LOAD(Y4, Y5)
	LOAD(Y6, Y7)

next:
	VMOVUPS (DI), Y8
	VMOVUPS 32(DI), Y9
	ACCUMULATE((SI), Y0, Y1)
	ACCUMULATE((SI)(AX*1), Y2, Y3)
	ACCUMULATE((SI)(AX*2), Y4, Y5)
	ACCUMULATE((SI)(R10*1), Y6, Y7)
	ADDQ    BX, SI
	ADDQ    DX, DI
	DECQ    CX
	JNZ     next

	MOVQ         out+64(FP), R8
	VBROADCASTSS floor+72(FP), Y10
	STORE(Y0, Y1)
	STORE(Y2, Y3)
	STORE(Y4, Y5)
	STORE(Y6, Y7)
	VZEROUPPER
	RET
