//! JSON numbers, kept as written and compared by exact value.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::decimal::{Decimal, is_sum_positive};

/// A JSON number of any size. `1`, `1.0` and `10e-1` are equal, and each prints as it was read.
#[derive(Clone)]
pub struct Number(Repr);

/// How a number is stored. Nearly all numbers are `Plain`, which needs no allocation.
#[derive(Clone)]
enum Repr {
    /// A number written without an exponent. The last `scale` of its `digits` stand after the point,
    /// so `1.50` has the digits 150 and the scale 2.
    Plain { digits: i64, scale: u8 },
    /// Any other number, as it was written.
    Text(Box<str>),
}

/// The largest scale whose power of ten fits an `i64`.
const MAX_SCALE: u8 = 18;
/// An `f64` can tell apart all decimals that have this many significant digits.
const F64_DIGITS: u32 = 15;

/// Stores `literal` as [`Repr::Plain`], if it fits and would print as it was written.
fn parse_plain(literal: &str) -> Option<Repr> {
    let (sign, unsigned) = match literal.strip_prefix('-') {
        Some(unsigned) => (-1, unsigned),
        None => (1, literal),
    };

    let mut digits = 0_i64;
    let mut scale = 0;
    for (index, byte) in unsigned.bytes().enumerate() {
        match byte {
            b'0'..=b'9' => {
                // Each digit gets the sign, so that the most negative `i64` fits too.
                digits = digits.checked_mul(10)?.checked_add(sign * i64::from(byte - b'0'))?;
            }
            b'.' => scale = u8::try_from(unsigned.len() - index - 1).ok()?,
            _ => return None,
        }
    }

    // An integer zero has no sign, so `-0` has to be kept as text.
    let is_negative_zero = sign < 0 && digits == 0;
    if scale > MAX_SCALE || is_negative_zero {
        return None;
    }
    Some(Repr::Plain { digits, scale })
}

impl Number {
    /// `literal` must follow JSON's number grammar.
    pub(super) fn from_literal(literal: &str) -> Self {
        Self(parse_plain(literal).unwrap_or_else(|| Repr::Text(literal.into())))
    }

    /// `None` for NaN and the infinities, which JSON cannot hold.
    pub fn from_f64(float: f64) -> Option<Self> {
        serde_json::Number::from_f64(float).map(|number| Self::from(&number))
    }

    /// The nearest `f64`.
    pub fn as_f64(&self) -> f64 {
        match &self.0 {
            // Both operands are exact, so the quotient is rounded only once.
            Repr::Plain { digits, scale } if self.is_short() => {
                *digits as f64 / 10_i64.pow((*scale).into()) as f64
            }
            _ => self.to_string().parse().unwrap_or(f64::NAN),
        }
    }

    /// The value as an integer type, if it is whole and fits: `number.as_integer::<u8>()`.
    #[inline]
    pub fn as_integer<T: TryFrom<i128>>(&self) -> Option<T> {
        let whole = match self.written_integer() {
            Some(whole) => i128::from(whole),
            None => self.to_i128()?,
        };
        T::try_from(whole).ok()
    }

    /// The value as an `i128`, if it is whole and fits, however it is written.
    fn to_i128(&self) -> Option<i128> {
        if let Repr::Plain { digits, scale } = self.0 {
            let unit = 10_i64.pow(scale.into());
            return if digits % unit == 0 { Some((digits / unit).into()) } else { None };
        }

        let Decimal { negative, digits, exponent } = self.decimal();
        // Zero has no digits, and the leading 0 lets it be parsed all the same.
        let digits = format!("{}0{digits}", if negative { "-" } else { "" });
        let factor = 10_i128.checked_pow(u32::try_from(exponent).ok()?)?;
        digits.parse::<i128>().ok()?.checked_mul(factor)
    }

    /// Whether the value has no fraction, however it is written.
    pub fn is_integer(&self) -> bool {
        match self.0 {
            Repr::Plain { scale, .. } => scale == 0 || self.to_i128().is_some(),
            Repr::Text(_) => self.decimal().exponent >= 0,
        }
    }

    /// The value, if the number is written as an integer and fits 64 bits.
    #[inline]
    pub(super) fn written_integer(&self) -> Option<i64> {
        if let Repr::Plain { digits, scale: 0 } = self.0 { Some(digits) } else { None }
    }

    /// Whether the number is written with neither a point nor an exponent.
    #[doc(hidden)]
    pub fn is_written_as_integer(&self) -> bool {
        match &self.0 {
            Repr::Plain { scale, .. } => *scale == 0,
            Repr::Text(text) => !text.contains(['.', 'e', 'E']),
        }
    }

    /// Whether `serde_json` is sure to hold the number exactly, as an `i64` or as an `f64`. A number
    /// for which this is false is called *long*.
    #[doc(hidden)]
    pub fn is_short(&self) -> bool {
        matches!(self.0, Repr::Plain { digits, scale }
            if scale == 0 || digits.unsigned_abs() < 10_u64.pow(F64_DIGITS))
    }

    /// The `f64` that prints as a number of this very value, if there is one.
    pub(super) fn exact_f64(&self) -> Option<f64> {
        let float = self.as_f64();
        // A short fraction is sure to survive the round trip. Any other number has to try it.
        let is_short_fraction = self.is_short() && self.written_integer().is_none();
        let is_exact = is_short_fraction || Self::from_f64(float).as_ref() == Some(self);
        if is_exact { Some(float) } else { None }
    }

    /// Both numbers as integers, multiplied by the same power of ten. This is the quick way to
    /// compare or divide them, and works only if both are plain.
    fn on_common_scale(&self, other: &Self) -> Option<(i128, i128)> {
        let Repr::Plain { digits: left, scale: left_scale } = self.0 else { return None };
        let Repr::Plain { digits: right, scale: right_scale } = other.0 else { return None };
        let shifted =
            |digits: i64, places: u8| i128::from(digits) * i128::from(10_i64.pow(places.into()));
        Some((shifted(left, right_scale), shifted(right, left_scale)))
    }

    /// Whether this is a whole multiple of `divisor`, with no rounding.
    #[doc(hidden)]
    pub fn is_multiple_of(&self, divisor: &Self) -> bool {
        match self.on_common_scale(divisor) {
            Some((dividend, divisor)) => dividend.checked_rem(divisor) == Some(0),
            None => self.decimal().is_multiple_of(&divisor.decimal()),
        }
    }

    /// Whether the exact distance between this and `other` is at most `distance`.
    #[doc(hidden)]
    pub fn is_within(&self, distance: &Self, other: &Self) -> bool {
        let left = self.decimal();
        let right = other.decimal();
        let distance = distance.decimal();

        // Neither `left - right - distance` nor `right - left - distance` may be above zero.
        !is_sum_positive([(1, &left), (-1, &right), (-1, &distance)])
            && !is_sum_positive([(1, &right), (-1, &left), (-1, &distance)])
    }

    /// One spelling for all numbers of equal value.
    #[doc(hidden)]
    pub fn canonical(&self) -> String {
        if let Some(whole) = self.as_integer::<i128>() {
            return whole.to_string();
        }
        let Decimal { negative, digits, exponent } = self.decimal();
        format!("{}{digits}e{exponent}", if negative { "-" } else { "" })
    }

    /// The nearest number that `serde_json` can hold.
    pub fn to_serde(&self) -> serde_json::Number {
        if let Some(whole) = self.written_integer() {
            return whole.into();
        }
        self.to_string().parse().unwrap_or_else(|_| {
            let finite = self.as_f64().clamp(f64::MIN, f64::MAX);
            serde_json::Number::from_f64(finite).unwrap_or_else(|| 0.into())
        })
    }

    /// The number in the form for exact arithmetic, which is slow and has no limits.
    pub(super) fn decimal(&self) -> Decimal {
        Decimal::of(&self.to_string())
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        if let Some((left, right)) = self.on_common_scale(other) {
            return left.cmp(&right);
        }

        let left = self.decimal();
        let right = other.decimal();
        if left == right {
            Ordering::Equal
        } else if is_sum_positive([(1, &left), (-1, &right)]) {
            Ordering::Greater
        } else {
            Ordering::Less
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

/// Equal numbers have the same hash, however they are spelled.
impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.as_integer::<i128>() {
            Some(whole) => whole.hash(state),
            None => self.decimal().hash(state),
        }
    }
}

impl Default for Number {
    fn default() -> Self {
        0.into()
    }
}

impl From<i128> for Number {
    fn from(whole: i128) -> Self {
        match i64::try_from(whole) {
            Ok(digits) => Self(Repr::Plain { digits, scale: 0 }),
            Err(_) => Self(Repr::Text(whole.to_string().into())),
        }
    }
}

impl From<&serde_json::Number> for Number {
    fn from(number: &serde_json::Number) -> Self {
        Self::from_literal(&number.to_string())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Repr::Plain { digits, scale: 0 } => digits.fmt(formatter),
            Repr::Plain { digits, scale } => {
                let sign = if digits < 0 { "-" } else { "" };
                let unit = 10_u64.pow(scale.into());
                let whole = digits.unsigned_abs() / unit;
                let fraction = digits.unsigned_abs() % unit;
                write!(formatter, "{sign}{whole}.{fraction:0width$}", width = usize::from(scale))
            }
            Repr::Text(ref text) => formatter.write_str(text),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
