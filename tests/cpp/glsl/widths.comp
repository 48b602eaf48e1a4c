#version 450
// Triples a number of each width that a device may lack.
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 1) in;
layout(binding = 0) buffer Numbers { double real; int64_t wide; int16_t narrow; int8_t tiny; };

void main() {
  real *= 3;
  wide *= 3;
  narrow *= int16_t(3);
  tiny *= int8_t(3);
}
