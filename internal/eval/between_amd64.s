#include "textflag.h"

// func selectGroupsBetween(selected *int32, values *int64, groups int, least, width uint64, table *[256][8]uint8) int
TEXT ·selectGroupsBetween(SB), NOSPLIT, $0-56
	MOVQ         selected+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         groups+16(FP), CX
	VPBROADCASTQ least+24(FP), Y4
	VPBROADCASTQ width+32(FP), Y5
	MOVQ         table+40(FP), R8
	MOVL         $8, AX
	VMOVD        AX, X7
	VPBROADCASTD X7, Y7
	VPXOR        Y6, Y6, Y6        // the group's first position, in every lane
	XORQ         DX, DX            // how many are selected

group:
	VMOVDQU   (SI), Y0
	VMOVDQU   32(SI), Y1
	VPSUBQ    Y4, Y0, Y0
	VPSUBQ    Y4, Y1, Y1
	VPCMPGTQ  Y5, Y0, Y0
	VPCMPGTQ  Y5, Y1, Y1
	VMOVMSKPD Y0, AX
	VMOVMSKPD Y1, BX
	SHLL      $4, BX
	ORL       BX, AX               // a bit for each value outside the range
	VPMOVZXBD (R8)(AX*8), Y2
	VPADDD    Y6, Y2, Y2
	VMOVDQU   Y2, (DI)(DX*4)
	XORL      $0xFF, AX
	POPCNTL   AX, AX
	ADDQ      AX, DX
	VPADDD    Y7, Y6, Y6
	ADDQ      $64, SI
	DECQ      CX
	JNZ       group

	VZEROUPPER
	MOVQ DX, ret+48(FP)
	RET
