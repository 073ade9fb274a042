#include "textflag.h"

// func unpackGroups(dst *int32, packed *byte, groups, width int, layout *groupLayout) uint32
TEXT ·unpackGroups(SB), NOSPLIT, $0-44
	MOVQ         dst+0(FP), DI
	MOVQ         packed+8(FP), SI
	MOVQ         groups+16(FP), CX
	MOVQ         width+24(FP), DX
	MOVQ         layout+32(FP), AX
	VMOVDQU      (AX), Y1          // shuffle
	VMOVDQU      32(AX), Y2        // shifts
	VPBROADCASTD 64(AX), Y3        // mask
	MOVL         68(AX), BX        // upperByte
	VPXOR        Y4, Y4, Y4        // greatest

group:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, (SI)(BX*1), Y0, Y0
	VPSHUFB     Y1, Y0, Y0
	VPSRLVD     Y2, Y0, Y0
	VPAND       Y3, Y0, Y0
	VMOVDQU     Y0, (DI)
	VPMAXUD     Y0, Y4, Y4
	ADDQ        DX, SI
	ADDQ        $32, DI
	DECQ        CX
	JNZ         group

	VEXTRACTI128 $1, Y4, X0
	VPMAXUD      X0, X4, X4
	VPSHUFD      $0x4E, X4, X0
	VPMAXUD      X0, X4, X4
	VPSHUFD      $0xB1, X4, X0
	VPMAXUD      X0, X4, X4
	VMOVD        X4, AX
	VZEROUPPER
	MOVL         AX, ret+40(FP)
	RET

// func spreadGroups(dst, values *int32, present *byte, groups int, fill int32, table *[256]uint64) int
TEXT ·spreadGroups(SB), NOSPLIT, $0-56
	MOVQ         dst+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         present+16(FP), BX
	MOVQ         groups+24(FP), CX
	MOVL         fill+32(FP), AX
	VMOVD        AX, X3
	VPBROADCASTD X3, Y3
	MOVQ         table+40(FP), R8
	XORQ         DX, DX             // values taken

group:
	MOVBLZX   (BX), AX
	VPMOVSXBD (R8)(AX*8), Y1
	VPERMD    (SI)(DX*4), Y1, Y0
	VBLENDVPS Y1, Y3, Y0, Y0
	VMOVDQU   Y0, (DI)
	POPCNTL   AX, AX
	ADDQ      AX, DX
	INCQ      BX
	ADDQ      $32, DI
	DECQ      CX
	JNZ       group

	VZEROUPPER
	MOVQ DX, ret+48(FP)
	RET
