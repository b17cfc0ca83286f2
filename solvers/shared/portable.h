/* Lets one header of arithmetic serve the C solvers and the CUDA kernels.
 *
 * A PL_SHARED function is plain. A PL_GENERIC function computes in the type `real`, which is a
 * template parameter in CUDA and double in C. */
#ifndef PL_SOLVERS_PORTABLE_H
#define PL_SOLVERS_PORTABLE_H

#ifdef __CUDACC__
#define PL_SHARED __host__ __device__ __forceinline__
#define PL_GENERIC                                                                                 \
    template <typename real>                                                                       \
    PL_SHARED
#else
typedef double real;
#define PL_SHARED static inline
#define PL_GENERIC static inline
#endif

#if defined(__CUDA_ARCH__)
#define PL_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define PL_UNROLL /* the host's compiler would not know nvcc's pragma */
#else
#define PL_UNROLL _Pragma("GCC unroll 16")
#endif

#endif
