#include "textflag.h"

// BITS packs the top bits of the bytes of Y2 and Y3 into out.
#define BITS(out) \
	VPMOVMSKB Y2, out \
	VPMOVMSKB Y3, DX  \
	SHLQ      $32, DX \
	ORQ       DX, out

// MARK writes the lowest bit of BX as a mark, and clears it. With no bit left it writes garbage.
#define MARK(offset) \
	TZCNTQ BX, DX         \
	ADDL   R8, DX         \
	MOVL   DX, offset(AX) \
	BLSRQ  BX, BX

// LINE writes the count of marks up to the lowest bit of R13, and clears it.
#define LINE(offset) \
	BLSMSKQ R13, DX        \
	ANDQ    BX, DX         \
	POPCNTQ DX, DX         \
	ADDL    R9, DX         \
	MOVL    DX, offset(AX) \
	BLSRQ   R13, R13

// func indexChunks(text *byte, chunks int, delimiter, quote byte, base uint32, marks, lines *uint32) (markCount, lineCount int)
TEXT ·indexChunks(SB), NOSPLIT, $0-56
	MOVQ         text+0(FP), SI
	MOVQ         chunks+8(FP), CX
	MOVBLZX      delimiter+16(FP), AX
	VMOVD        AX, X4
	VPBROADCASTB X4, Y4
	MOVBLZX      quote+17(FP), AX
	VMOVD        AX, X5
	VPBROADCASTB X5, Y5
	MOVL         $10, AX
	VMOVD        AX, X6
	VPBROADCASTB X6, Y6
	MOVL         $13, AX
	VMOVD        AX, X7
	VPBROADCASTB X7, Y7
	VPCMPEQB     X8, X8, X8
	MOVL         base+20(FP), R8
	INCL         R8
	XORL         R9, R9          // marks
	XORL         R10, R10        // lines
	XORL         R11, R11        // all ones if the last chunk ended within quotes
	MOVL         $1, R12         // 1 if a quote may open at the chunk's first byte
	XORL         DI, DI          // 1 if the last chunk ended with a closing quote

chunk:
	VMOVDQU  (SI), Y0
	VMOVDQU  32(SI), Y1
	VPCMPEQB Y5, Y0, Y2
	VPCMPEQB Y5, Y1, Y3
	BITS(AX)                 // quotes
	VPCMPEQB Y4, Y0, Y2
	VPCMPEQB Y4, Y1, Y3
	BITS(BX)                 // delimiters
	VPCMPEQB Y6, Y0, Y2
	VPCMPEQB Y6, Y1, Y3
	VPCMPEQB Y7, Y0, Y0
	VPCMPEQB Y7, Y1, Y1
	VPOR     Y0, Y2, Y2
	VPOR     Y1, Y3, Y3
	BITS(R13)                // line ends

	// A carry-less product with all ones is the running parity: set from an opening quote to just before the closing one.
	VMOVQ      AX, X0
	VPCLMULQDQ $0, X8, X0, X0
	VMOVQ      X0, DX
	XORQ       DX, R11
	ORQ        R13, BX
	ANDNQ      BX, R11, BX
	ANDNQ      R13, R11, R13

	// After a closing quote comes a separator or a quote.
	ANDNQ AX, R11, R14
	LEAQ  (DI)(R14*2), DI
	MOVQ  AX, DX
	ORQ   BX, DX
	ANDNQ DI, DX, DX
	JNZ   done
	MOVQ  R14, DI
	SHRQ  $63, DI

	// Before an opening quote comes a separator or a closing quote.
	ORQ   BX, R14
	LEAQ  (R12)(R14*2), R12
	ANDQ  R11, AX
	ANDNQ AX, R12, AX
	JNZ   done
	MOVQ  R14, R12
	SHRQ  $63, R12
	SARQ  $63, R11

	// Writing a fixed number of items, whether or not there are so many, keeps the branches predictable.
	MOVQ    lines+32(FP), AX
	LEAQ    (AX)(R10*4), AX
	POPCNTQ R13, DX
	ADDQ    DX, R10

twoLines:
	LINE(0)
	LINE(4)
	LEAQ 8(AX), AX
	JNZ  twoLines

	MOVQ    marks+24(FP), AX
	LEAQ    (AX)(R9*4), AX
	POPCNTQ BX, DX
	ADDQ    DX, R9

someMarks:
	MARK(0)
	MARK(4)
	MARK(8)
	MARK(12)
	MARK(16)
	MARK(20)
	MARK(24)
	MARK(28)
	MARK(32)
	MARK(36)
	MARK(40)
	MARK(44)
	MARK(48)
	MARK(52)
	LEAQ 56(AX), AX
	JNZ  someMarks

	ADDQ $64, SI
	ADDL $64, R8
	DECQ CX
	JNZ  chunk

done:
	VZEROUPPER
	MOVQ R9, markCount+40(FP)
	MOVQ R10, lineCount+48(FP)
	RET
