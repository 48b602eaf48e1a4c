// Written by scripts/fit_shader_coefficients.py: do not edit. Polynomials begin with their constant term.
#pragma once

#include "shaders/mathematics/floats.h"

namespace plait::shaders::mathematics {

inline constexpr Constant kThird{0x1.5555555555555p-2, 0x1.5555555555555p-56};
inline constexpr Constant kLn2{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
inline constexpr Constant kLog2E{0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
inline constexpr Constant kLog10E{0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
inline constexpr Constant kHalfPi{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};
inline constexpr Constant kHalfLogTwoPi{0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55};

/// The first times an exponent is exact.
inline constexpr Table<double> kLn2Parts{{0x1.62e4p-1, 0x1.7f7d1cp-20},
                                         {0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43}};

/// All but the last times a number below 2^12, or 2^22 in float64, are exact.
inline constexpr Table<double> kHalfPiParts{
    {0x1.922p+0, -0x1.2cp-18, 0x1.11p-26, 0x1.68c234p-39},
    {0x1.921fb544p+0, 0x1.0b462p-34, -0x1.cb3b399cp-55, -0x1.747f23e32ed7p-87}};

/// A word of zeros and then the bits of 2 / pi, in words as wide as the float.
inline constexpr Table<std::uint64_t> kTwoOverPi{
    {0x0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab},
    {0x0,
     0xa2f9836e4e441529,
     0xfc2757d1f534ddc0,
     0xdb6295993c439041,
     0xfe5163abdebbc561,
     0xb7246e3a424dd2e0,
     0x6492eea09d1921c,
     0xfe1deb1cb129a73e,
     0xe88235f52ebb4484,
     0xe99c7026b45f7e41,
     0x3991d639835339f4,
     0x9c845f8bbdf9283b,
     0x1ff897ffde05980f,
     0xef2f118b5a0a6d1f,
     0x6d367ecf27cb09b7,
     0x4f463f669e5fea2d,
     0x7527bac7ebe5f17b,
     0x3d0739f78a5292ea,
     0x6bfb5fb11f8d5d08,
     0x56033046fc7b6bab}};

/// exp(x) = 1 + x + x^2 P(x); P on [-0.35, 0.35].
inline constexpr Table<double> kExp{
    {0x1p-1, 0x1.555556p-3, 0x1.5554ecp-5, 0x1.110fe4p-7, 0x1.6d4952p-10, 0x1.a2895ap-13},
    {0x1p-1, 0x1.5555555555559p-3, 0x1.5555555555557p-5, 0x1.111111110f5adp-7, 0x1.6c16c16c1570ep-10,
     0x1.a01a01b076095p-13, 0x1.a01a01ab59ef1p-16, 0x1.71ddf68f21a21p-19, 0x1.27e4d065e1ef4p-22,
     0x1.af625533be067p-26, 0x1.1f85a17ef5dc3p-29}};

/// atanh(x) = x + x^3 P(x^2); P on [0, 0.0295].
inline constexpr Table<double> kAtanh{
    {0x1.55557cp-2, 0x1.995d42p-3, 0x1.3205b6p-3},
    {0x1.5555555555595p-2, 0x1.999999997f197p-3, 0x1.249249428fe16p-3, 0x1.c71c518da1c89p-4,
     0x1.746657c6519bcp-4, 0x1.399f3e11b0ad9p-4, 0x1.2f1e74e0ad50dp-4}};

/// atanh(x) = x + x^3 / 3 + x^5 P(x^2); P on [0, 0.0295].
inline constexpr Table<double> kAtanhTail{
    {0x1.999a04p-3, 0x1.24511cp-3, 0x1.dfdcf2p-4},
    {0x1.9999999999995p-3, 0x1.2492492493157p-3, 0x1.c71c71c562da7p-4, 0x1.745d183ecf8dcp-4,
     0x1.3b135fb7f4126p-4, 0x1.11211ebc97ff1p-4, 0x1.de240aae6feb7p-5, 0x1.eb88bb74a01f7p-5}};

/// atan(x) = x + x^3 P(x^2); P on [0, 0.172].
inline constexpr Table<double> kAtan{
    {-0x1.555548p-2, 0x1.999124p-3, -0x1.23add8p-3, 0x1.b18af4p-4, -0x1.f025e2p-5},
    {-0x1.555555555553bp-2, 0x1.999999999547fp-3, -0x1.2492492296b1cp-3, 0x1.c71c70ddacf8ap-4,
     -0x1.745cf7f4718c8p-4, 0x1.3b110971cfd1dp-4, -0x1.10eb0a08832afp-4, 0x1.df058e3e08e89p-5,
     -0x1.9ca7722ccf3bcp-5, 0x1.3768d43d01a6ep-5, -0x1.247e14c57f957p-6}};

/// atan(x) = x - x^3 / 3 + x^5 P(x^2); P on [0, 0.172].
inline constexpr Table<double> kAtanTail{
    {0x1.999962p-3, -0x1.248572p-3, 0x1.c4ee0ap-4, -0x1.5dd166p-4, 0x1.8e56b2p-5},
    {0x1.999999999986p-3, -0x1.2492492481d48p-3, 0x1.c71c71bc214abp-4, -0x1.745d154aa74fap-4,
     0x1.3b13791248b7ap-4, -0x1.110cfe4309cc7p-4, 0x1.e17b6292e9189p-5, -0x1.abb34420c07b7p-5,
     0x1.71b1b466a84c4p-5, -0x1.13d5e3c3c154dp-5, 0x1.f7e6a9bc17bd9p-7}};

/// sin(x) = x + x^3 P(x^2); P on [0, 0.626].
inline constexpr Table<double> kSin{{-0x1.555544p-3, 0x1.1106d6p-7, -0x1.9924p-13},
                                    {-0x1.5555555555547p-3, 0x1.111111110f5cep-7, -0x1.a01a019bbed37p-13,
                                     0x1.71de3530fadc9p-19, -0x1.ae5e2f2466487p-26, 0x1.5d83098eb06afp-33}};

/// cos(x) = 1 - x^2 / 2 + x^4 P(x^2); P on [0, 0.626].
inline constexpr Table<double> kCos{{0x1.55554ap-5, -0x1.6c0c2p-10, 0x1.99e3e2p-16},
                                    {0x1.555555555554ap-5, -0x1.6c16c16c14e17p-10, 0x1.a01a019c5f50dp-16,
                                     -0x1.27e4f7cf8739bp-22, 0x1.1ee9c4adc1c47p-29, -0x1.8f9a7174405dap-37}};

/// cbrt(1.5 + x) = P(x), to half the digits; P on [-0.5, 0.5].
inline constexpr Table<double> kCbrt{
    {0x1.250be8p+0, 0x1.0462a4p-2, -0x1.ce51cep-5, 0x1.702d7ap-6, -0x1.50ac3cp-7},
    {0x1.250bfe1897eacp+0, 0x1.047c70383af5ap-2, -0x1.cf15e03f33e7dp-5, 0x1.57064681be187p-6,
     -0x1.31076d7f95292p-7, 0x1.2a59edbd7a642p-8, -0x1.3019918dee568p-9, 0x1.461631a687183p-10,
     -0x1.cb4269cfe0193p-11, 0x1.0c739ff83acf7p-11}};

/// erf(x) = x + x P(x^2); P on [0, 0.562].
inline constexpr Table<double> kErf{
    {0x1.06eba8p-3, -0x1.81273cp-2, 0x1.ce2b52p-4, -0x1.b7b264p-6, 0x1.4f774ap-8, -0x1.637476p-11},
    {0x1.06eba8214db69p-3, -0x1.812746b037ap-2, 0x1.ce2f21a0437e5p-4, -0x1.b82ce312abdd6p-6,
     0x1.565bcd103b4c7p-8, -0x1.c02db378ce3d9p-11, 0x1.f9a2f3fd98931p-14, -0x1.f4cacb9510b1ep-17,
     0x1.b9467d5546382p-20, -0x1.57afc6ef1070fp-23, 0x1.91a7a4fed25cdp-27}};

/// (1 + 2x) exp(x^2) erfc(x) = 1 + P((x - 3) / (x + 3)); P on [-0.6, 0.81].
inline constexpr Table<double> kErfc{
    {0x1.03148cp-2, -0x1.15c084p-3, -0x1.85a1a8p-5, 0x1.09835p-3, -0x1.e88cdcp-4, 0x1.17ccf6p-4,
     -0x1.85194p-6, 0x1.487af6p-9, 0x1.d8c1bap-10, -0x1.69bd0ap-11},
    {0x1.03148b5f9261dp-2,  -0x1.15c084bb9e9p-3,    -0x1.85a15c58aa6f4p-5,  0x1.098366a5b4ea4p-3,
     -0x1.e88b803a4791fp-4, 0x1.17ca2877c4964p-4,   -0x1.8574c40c2b0fp-6,   0x1.4b884eb66934cp-9,
     0x1.ef1bdd39a7d6ep-10, -0x1.98db6508b947fp-11, -0x1.b9122c3830cfcp-14, 0x1.065c4351d2eecp-13,
     0x1.4bf302cc50074p-18, -0x1.517bdcf04d7f8p-16, -0x1.7ff8b595a4cd6p-21, 0x1.d6a45b7216f9dp-19,
     0x1.4b8d9405310b6p-22, -0x1.5fd7c0756577ep-21, -0x1.1939cf7a81daep-24, 0x1.dd5e02e6a5a49p-24,
     -0x1.b41b78881158p-27}};

/// log(gamma(x)) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x; P on [0, 0.0278].
inline constexpr Table<double> kStirling{
    {0x1.555554p-4, -0x1.6bfbeep-9, 0x1.8bf2e2p-11},
    {0x1.5555555555547p-4, -0x1.6c16c16b809fap-9, 0x1.a019fe076e679p-11, -0x1.38110d289966dp-11,
     0x1.b8731ff583c26p-11, -0x1.e0ff2a0b0aabbp-10, 0x1.125c7e860b959p-8}};

}  // namespace plait::shaders::mathematics
