// Stands in for the part of cuFFT that the project calls: batches of packed, one-dimensional lines.
#pragma once

#include <cuda_runtime_api.h>

using cufftHandle = int;
using cufftReal = float;
using cufftComplex = float2;

enum cufftResult {
  CUFFT_SUCCESS,
  CUFFT_INVALID_PLAN,
  CUFFT_ALLOC_FAILED,
  CUFFT_INVALID_VALUE,
  CUFFT_EXEC_FAILED,
  CUFFT_NOT_SUPPORTED,
};

enum cufftType { CUFFT_R2C, CUFFT_C2C };

constexpr int CUFFT_FORWARD = -1;

cufftResult cufftCreate(cufftHandle* handle);
cufftResult cufftDestroy(cufftHandle handle);
cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* points,
                                long long* in_extents, long long in_stride, long long in_distance,
                                long long* out_extents, long long out_stride,
                                long long out_distance, cufftType type, long long lines,
                                std::size_t* work_bytes);
cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream);
cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* in, cufftComplex* out, int direction);
cufftResult cufftExecR2C(cufftHandle handle, cufftReal* in, cufftComplex* out);
