#version 450
// Adds a number to each word.

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer From { uint from[]; };
layout(binding = 1) writeonly buffer To { uint to[]; };
layout(push_constant) uniform Constants { uint count; uint addend; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i < count) to[i] = from[i] + addend;
}
