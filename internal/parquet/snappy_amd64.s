#include "textflag.h"

#define PATTERNS 2048
#define STEPS 2304

// func snappyElements(dst, src *byte, d, s, dLimit, sLimit int, tables *snappyTables) (newD, newS int)
TEXT ·snappyElements(SB), NOSPLIT, $16-72
	MOVQ    dst+0(FP), R8
	MOVQ    src+8(FP), AX
	MOVQ    d+16(FP), DI
	MOVQ    s+24(FP), SI
	MOVQ    dLimit+32(FP), BX
	MOVQ    sLimit+40(FP), CX
	MOVQ    tables+48(FP), R9
	ADDQ    R8, DI
	ADDQ    AX, SI
	ADDQ    R8, BX
	ADDQ    AX, CX
	MOVQ    BX, 0(SP)
	MOVQ    CX, 8(SP)
	MOVBLZX (SI), AX           // the tag
	PCALIGN $32

element:
	// Find the next tag both ways, since all else waits for it.
	MOVL    AX, R10
	MOVL    AX, R11
	SHRL    $2, R10
	ANDL    $3, R11
	MOVBLZX 2(SI)(R10*1), R12
	MOVBLZX 1(SI)(R11*1), R13
	MOVWLZX (R9)(AX*8), CX     // length
	MOVWLZX 1(SI), DX
	ANDL    4(R9)(AX*8), DX
	MOVWLZX 2(R9)(AX*8), BX
	ADDL    BX, DX             // offset
	LEAQ    2(SI)(R10*1), R10
	MOVQ    DI, BX
	SUBQ    DX, BX             // where the bytes come from
	CMPQ    BX, R8
	JCS     done
	LEAQ    1(SI), AX
	TESTL   R11, R11
	LEAQ    1(SI)(R11*1), R11
	CMOVLEQ R12, R13           // the next tag
	CMOVQEQ R10, R11           // and where it is
	CMOVQEQ AX, BX
	CMOVLEQ CX, DX             // a literal overlaps nothing

	// Less one, a length of zero is as large as can be.
	LEAL -1(CX), AX
	CMPL AX, DX
	JCC  overlap
	CMPL CX, $16
	JHI  long
	VMOVDQU (BX), X0
	VMOVDQU X0, (DI)

copied:
	ADDQ CX, DI
	MOVQ R11, SI
	MOVL R13, AX
	CMPQ DI, 0(SP)
	JCC  done
	CMPQ SI, 8(SP)
	JCS  element

done:
	SUBQ R8, DI
	SUBQ src+8(FP), SI
	MOVQ DI, newD+56(FP)
	MOVQ SI, newS+64(FP)
	VZEROUPPER
	RET

long:
	VMOVDQU (BX), Y0
	VMOVDQU 32(BX), Y1
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	JMP     copied

overlap:
	TESTL CX, CX
	JZ    done
	TESTL DX, DX
	JZ    done
	XORL  AX, AX
	CMPL  DX, $16
	JCC   forward
	MOVBLZX STEPS(R9)(DX*1), R10
	SHLL    $4, DX
	VMOVDQU (BX), X0
	VPSHUFB PATTERNS(R9)(DX*1), X0, X0

repeat:
	VMOVDQU X0, (DI)(AX*1)
	ADDL    R10, AX
	CMPL    AX, CX
	JCS     repeat
	JMP     copied

forward:
	VMOVDQU (BX)(AX*1), X0
	VMOVDQU X0, (DI)(AX*1)
	ADDL    $16, AX
	CMPL    AX, CX
	JCS     forward
	JMP     copied
