#include <bit>
#include <cmath>
#include <random>

#include "base/element.hpp"
#include "support/support.hpp"
#include "templates/half.cuh"
#include "templates/real_math.cuh"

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
