; The guest's shaders for draw.c:
;   llc -mtriple=amdgcn--amdpal -mcpu=gfx700 -filetype=obj shaders.ll -o shaders.o
; Both take a table with the vertices' buffer at byte 0, a tint at 16, an image at 32 and a sampler at 64.

define amdgpu_vs void @vertex(ptr addrspace(4) inreg %table, i32 %index) {
  %buffer = load <4 x i32>, ptr addrspace(4) %table
  %vertex = call <4 x float> @llvm.amdgcn.struct.buffer.load.format.v4f32(<4 x i32> %buffer, i32 %index, i32 0, i32 0, i32 0)
  %x = extractelement <4 x float> %vertex, i32 0
  %y = extractelement <4 x float> %vertex, i32 1
  %u = extractelement <4 x float> %vertex, i32 2
  %v = extractelement <4 x float> %vertex, i32 3
  call void @llvm.amdgcn.exp.f32(i32 12, i32 15, float %x, float %y, float 0.0, float 1.0, i1 true, i1 false)
  call void @llvm.amdgcn.exp.f32(i32 32, i32 3, float %u, float %v, float poison, float poison, i1 false, i1 false)
  ret void
}

define amdgpu_ps void @pixel(ptr addrspace(4) inreg %table, i32 inreg %mask, <2 x float> %sample, <2 x float> %centre) {
  %i = extractelement <2 x float> %centre, i32 0
  %j = extractelement <2 x float> %centre, i32 1
  %u1 = call float @llvm.amdgcn.interp.p1(float %i, i32 0, i32 0, i32 %mask)
  %u = call float @llvm.amdgcn.interp.p2(float %u1, float %j, i32 0, i32 0, i32 %mask)
  %v1 = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 0, i32 %mask)
  %v = call float @llvm.amdgcn.interp.p2(float %v1, float %j, i32 1, i32 0, i32 %mask)
  %at16 = getelementptr i8, ptr addrspace(4) %table, i32 16
  %at32 = getelementptr i8, ptr addrspace(4) %table, i32 32
  %at64 = getelementptr i8, ptr addrspace(4) %table, i32 64
  %tint = load <4 x float>, ptr addrspace(4) %at16
  %image = load <8 x i32>, ptr addrspace(4) %at32
  %sampler = load <4 x i32>, ptr addrspace(4) %at64
  %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %color = fmul <4 x float> %texel, %tint
  %r = extractelement <4 x float> %color, i32 0
  %g = extractelement <4 x float> %color, i32 1
  %b = extractelement <4 x float> %color, i32 2
  %a = extractelement <4 x float> %color, i32 3
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %r, float %g, float %b, float %a, i1 true, i1 true)
  ret void
}
