#include <bit>
#include <cmath>
#include <random>

#include "base/element.hpp"
#include "support/support.hpp"
#include "templates/half.cuh"
#include "templates/trigonometry.cuh"

namespace stenciltune::core {
namespace {

template <class Real>
double units_off(Real got, long double exact) {
  const Real nearest = std::fabs(static_cast<Real>(exact));
  const long double unit = std::nextafter(nearest, Real(INFINITY)) - nearest;
  return static_cast<double>(std::fabs(got - exact) / unit);
}

/// Over all the normal and subnormal results, and closely around 0 and 1.
template <class Real>
void expect_accuracy(double lowest_exponent, double highest_exponent) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> wide(lowest_exponent, highest_exponent);
  std::uniform_real_distribution<double> narrow(-1, 1);
  for (int i = 0; i < 100'000; ++i) {
    const auto a = static_cast<Real>(i % 2 == 0 ? wide(random) : narrow(random));
    const long double exact = std::exp(static_cast<long double>(a));
    ASSERT_LT(units_off(kernel::real_exp(a), exact), 1.5) << a;
    const auto b = static_cast<Real>(exact);
    ASSERT_LT(units_off(kernel::real_log(b), std::log(static_cast<long double>(b))), 1.5) << b;
  }
}

TEST(RealMath, ExpAndLogAreWithinOneAndAHalfUnitsInTheLastPlace) {
  expect_accuracy<float>(-103, 88.7);
  expect_accuracy<double>(-744, 709.7);
}

template <class Real>
void expect_special_values() {
  constexpr Real inf = INFINITY;
  EXPECT_EQ(kernel::real_exp(Real(0)), 1);
  EXPECT_EQ(kernel::real_exp(Real(1000)), inf);
  EXPECT_EQ(kernel::real_exp(-inf), 0);
  EXPECT_EQ(kernel::real_log(Real(1)), 0);
  EXPECT_EQ(kernel::real_log(Real(-0.0)), -inf);
  EXPECT_EQ(kernel::real_log(inf), inf);
  for (const Real undefined :
       {kernel::real_exp(Real(NAN)), kernel::real_log(Real(NAN)), kernel::real_log(Real(-1))})
    EXPECT_TRUE(std::isnan(undefined));
}

TEST(RealMath, ExpAndLogKnowTheirSpecialValues) {
  expect_special_values<float>();
  expect_special_values<double>();
}

/// Near 0, over many turns, at multiples of pi / 2, and at any magnitude.
template <class Real>
void expect_accurate_angles() {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit(-1, 1);
  const auto any = [&](int i) {
    if (i % 4 == 3) return static_cast<Real>(static_cast<double>(random() % 30'000) * M_PI_2);
    const int most = std::numeric_limits<Real>::max_exponent - 1;
    const int power =
        i % 4 == 0 ? 1
                   : static_cast<int>(i % 4 == 1 ? random() % 34 : random() % (2UL * most) - most);
    return static_cast<Real>(std::ldexp(unit(random), power));
  };
  std::array<double, 4> worst{};
  for (int i = 0; i < 200'000; ++i) {
    const Real a = any(i);
    const Real b = any(i + i / 4 % 2);
    const long double wide = a;
    const std::array off{units_off(kernel::real_sin(a), std::sin(wide)),
                         units_off(kernel::real_cos(a), std::cos(wide)),
                         units_off(kernel::real_tanh(a), std::tanh(wide)),
                         units_off(kernel::real_atan2(a, b), std::atan2(wide, b))};
    for (std::size_t f = 0; f < off.size(); ++f) worst[f] = off[f] <= worst[f] ? worst[f] : off[f];
  }
  EXPECT_THAT(worst, testing::Each(testing::Lt(3)));
}

TEST(RealMath, AnglesAreWithinThreeUnitsInTheLastPlace) {
  expect_accurate_angles<float>();
  expect_accurate_angles<double>();
}

TEST(RealMath, AnglesKnowTheirSpecialValues) {
  const auto text = [](float value) {
    return std::isnan(value) ? "nan" : fmt::format("{}", value);
  };
  const std::array values{0.0F, -0.0F, 3e38F, -3e38F, INFINITY, -INFINITY, NAN};
  for (const float a : values) {
    EXPECT_EQ(text(kernel::real_tanh(a)), text(std::tanh(a)));
    for (const float b : values)
      EXPECT_EQ(text(kernel::real_atan2(a, b)), text(std::atan2(a, b))) << a << " " << b;
    if (std::fabs(a) == 3e38F) continue;
    EXPECT_EQ(text(kernel::real_sin(a)), text(std::sin(a)));
    EXPECT_EQ(text(kernel::real_cos(a)), text(std::cos(a)));
  }
}

TEST(Bfloat16, RoundsOnceToNearestEven) {
  const auto rounded = [](double value) { return rounded_to(ElementType::bfloat16, value); };
  for (const double sign : {1, -1}) {
    EXPECT_EQ(rounded(sign * 257), sign * 256);
    EXPECT_EQ(rounded(sign * 259), sign * 260);
    EXPECT_EQ(rounded(sign * (257 + 1e-9)), sign * 258);
    EXPECT_EQ(rounded(sign * (259 - 1e-9)), sign * 258);
    EXPECT_EQ(rounded(sign * 1e39), sign * HUGE_VAL);
    EXPECT_EQ(std::signbit(rounded(sign * 1e-300)), sign < 0);
  }
  EXPECT_TRUE(std::isnan(rounded(NAN)));
}

TEST(Half, EveryValueConvertsExactlyAndEveryMidpointRoundsToEven) {
  const auto value_of = [](int bits) {
    const int exponent = bits >> 10;
    return std::ldexp((bits & 1023) + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
  };
  for (int bits = 0; bits < 0x7c00; ++bits) {
    const double value = value_of(bits);
    const double midpoint = (value + value_of(bits + 1)) / 2;
    ASSERT_EQ(kernel::portable_half_to_float(bits), value);
    ASSERT_EQ(kernel::portable_half_to_float(bits | 0x8000), -value);
    ASSERT_EQ(kernel::portable_round_to_half(-value), bits | 0x8000);
    ASSERT_EQ(kernel::portable_round_to_half(std::nextafter(midpoint, 0)), bits);
    ASSERT_EQ(kernel::portable_round_to_half(midpoint), bits + bits % 2);
    ASSERT_EQ(kernel::portable_round_to_half(std::nextafter(midpoint, 1e9)), bits + 1);
  }
  EXPECT_EQ(rounded_to(ElementType::half, -1e300), -INFINITY);
  EXPECT_TRUE(std::isnan(rounded_to(ElementType::half, NAN)));
}

TEST(Element, EachIntegerTypeSaturatesAtItsOwnLimits) {
  const auto limits = [](const char* name) {
    const auto type = parse_element_type(name);
    return std::pair(rounded_to(type, -1e30), rounded_to(type, 1e30));
  };
  EXPECT_EQ(limits("uint8"), std::pair(0.0, 255.0));
  EXPECT_EQ(limits("int8"), std::pair(-128.0, 127.0));
  EXPECT_EQ(limits("uint16"), std::pair(0.0, 65535.0));
  EXPECT_EQ(limits("int16"), std::pair(-32768.0, 32767.0));
  EXPECT_EQ(limits("int32"), std::pair(-2147483648.0, 2147483647.0));
}

}  // namespace
}  // namespace stenciltune::core
