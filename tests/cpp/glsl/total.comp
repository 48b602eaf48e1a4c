#version 450
// Stores the sum of the further constants in one word.

layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer To { uint to[]; };
layout(binding = 1) readonly buffer More { uint more[]; };
layout(push_constant) uniform Constants { uint count; uint place; };

void main() {
  uint total = 0;
  for (uint i = 0; i < count; ++i) total += more[i];
  to[place] = total;
}
