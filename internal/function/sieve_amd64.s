#include "textflag.h"

// PROBE sets mask to the 32 places, from offset bytes after R10, at which all three bytes match.
#define PROBE(offset, mask) \
	VPCMPEQB  offset(R10), Y0, Y3       \
	VPCMPEQB  offset(R10)(R8*1), Y1, Y4 \
	VPCMPEQB  offset(R10)(R9*1), Y2, Y5 \
	VPAND     Y3, Y4, Y3                \
	VPAND     Y3, Y5, Y3                \
	VPMOVMSKB Y3, mask

// func siftAVX2(selected *int32, texts *string, rows int, part string) int
TEXT ·siftAVX2(SB), NOSPLIT, $0-48
	MOVQ         selected+0(FP), DI
	MOVQ         texts+8(FP), SI
	MOVQ         part_base+24(FP), AX
	MOVQ         part_len+32(FP), R9
	MOVQ         R9, R8
	SHRQ         $1, R8                // the middle byte
	DECQ         R9                    // the last
	VPBROADCASTB (AX), Y0
	VPBROADCASTB (AX)(R8*1), Y1
	VPBROADCASTB (AX)(R9*1), Y2
	XORQ         BX, BX                // the row
	XORQ         DX, DX                // the rows selected
	JMP          test

row:
	MOVQ (SI), R10
	MOVQ 8(SI), R11
	MOVL BX, (DI)(DX*4)
	LEAQ -1(R10)(R11*1), AX
	SUBQ R9, R11            // the places at which the part could start
	JLE  next

	// A probe reads up to 63 bytes past the text. If they could be in another page, the row is selected unread.
	ANDL $4095, AX
	CMPL AX, $(4095-63)
	JHI  select

block:
	PROBE(0, AX)
	PROBE(32, CX)
	SHLQ  $32, CX
	ORQ   CX, AX
	CMPQ  R11, $64
	JLE   last
	ADDQ  $64, R10
	SUBQ  $64, R11
	TESTQ AX, AX
	JZ    block

select:
	INCQ DX
	JMP  next

last:
	BZHIQ R11, AX, AX
	NEGQ  AX          // carries unless it is zero
	ADCQ  $0, DX

next:
	ADDQ $16, SI
	INCQ BX

test:
	CMPQ BX, rows+16(FP)
	JLT  row
	VZEROUPPER
	MOVQ DX, ret+40(FP)
	RET
