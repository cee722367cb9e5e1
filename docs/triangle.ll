; A triangle with a red, a green and a blue corner. It needs no user data; see scenes.md.

define amdgpu_vs void @vertex(i32 %index) {
  %x = extractelement <3 x float> <float 0.0, float 1.0, float -1.0>, i32 %index
  %y = extractelement <3 x float> <float -1.0, float 1.0, float 1.0>, i32 %index
  %red = extractelement <3 x float> <float 1.0, float 0.0, float 0.0>, i32 %index
  %green = extractelement <3 x float> <float 0.0, float 1.0, float 0.0>, i32 %index
  ; Export 12 is the position, and 32 is parameter 0.
  call void @llvm.amdgcn.exp.f32(i32 12, i32 15, float %x, float %y, float 0.0, float 1.0, i1 true, i1 false)
  call void @llvm.amdgcn.exp.f32(i32 32, i32 3, float %red, float %green, float poison, float poison, i1 false, i1 false)
  ret void
}

define amdgpu_ps void @pixel(i32 inreg %mask, <2 x float> %sample, <2 x float> %centre) {
  %i = extractelement <2 x float> %centre, i32 0
  %j = extractelement <2 x float> %centre, i32 1
  %red1 = call float @llvm.amdgcn.interp.p1(float %i, i32 0, i32 0, i32 %mask)
  %red = call float @llvm.amdgcn.interp.p2(float %red1, float %j, i32 0, i32 0, i32 %mask)
  %green1 = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 0, i32 %mask)
  %green = call float @llvm.amdgcn.interp.p2(float %green1, float %j, i32 1, i32 0, i32 %mask)
  %both = fadd float %red, %green
  %blue = fsub float 1.0, %both
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %red, float %green, float %blue, float 1.0, i1 true, i1 true)
  ret void
}
