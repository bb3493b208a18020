// CUDA's vectors, with the alignment that a GPU demands of them.
#pragma once

#define EMULATOR_VECTORS(name, Value)                                 \
  struct alignas(2 * sizeof(Value)) name##2 {                         \
    Value x, y;                                                       \
  };                                                                  \
  struct alignas(4 * sizeof(Value)) name##4 {                         \
    Value x, y, z, w;                                                 \
  };                                                                  \
  inline name##2 make_##name##2(Value x, Value y) {                   \
    return {x, y};                                                    \
  }                                                                   \
  inline name##4 make_##name##4(Value x, Value y, Value z, Value w) { \
    return {x, y, z, w};                                              \
  }

EMULATOR_VECTORS(uchar, unsigned char)
EMULATOR_VECTORS(short, short)
EMULATOR_VECTORS(ushort, unsigned short)
EMULATOR_VECTORS(int, int)
EMULATOR_VECTORS(uint, unsigned)
EMULATOR_VECTORS(float, float)
#undef EMULATOR_VECTORS

struct uint3 {
  unsigned x, y, z;
};

struct dim3 {
  constexpr dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) noexcept
      : x(nx), y(ny), z(nz) {}
  unsigned x, y, z;
};
