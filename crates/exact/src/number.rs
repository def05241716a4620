//! JSON numbers, kept as written and compared by exact value.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::decimal::{Decimal, is_positive};

/// A JSON number of any size. `1`, `1.0` and `10e-1` are equal, and each prints as it was read.
#[derive(Clone)]
pub struct Number(Repr);

#[derive(Clone)]
enum Repr {
    /// Written without an exponent, with the last `scale` of its `digits` after the point.
    Plain {
        digits: i64,
        scale: u8,
    },
    Text(Box<str>),
}

const MAX_SCALE: u8 = 18;
/// Any decimal of so many digits is told from all others by an `f64`.
pub(super) const F64_DIGITS: u32 = 15;

fn plain(literal: &str) -> Option<Repr> {
    let (sign, unsigned) = literal.strip_prefix('-').map_or((1, literal), |rest| (-1, rest));
    let (mut digits, mut scale) = (0_i64, 0);
    for (at, byte) in unsigned.bytes().enumerate() {
        match byte {
            b'0'..=b'9' => {
                digits = digits.checked_mul(10)?.checked_add(sign * i64::from(byte - b'0'))?
            }
            b'.' => scale = u8::try_from(unsigned.len() - at - 1).ok()?,
            _ => return None,
        }
    }
    let is_negative_zero = sign < 0 && digits == 0;
    (scale <= MAX_SCALE && !is_negative_zero).then_some(Repr::Plain { digits, scale })
}

impl Number {
    /// `literal` must follow JSON's number grammar.
    pub(super) fn from_literal(literal: &str) -> Self {
        Self(plain(literal).unwrap_or_else(|| Repr::Text(literal.into())))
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
        T::try_from(self.written_integer().map(i128::from).or_else(|| self.whole())?).ok()
    }

    fn whole(&self) -> Option<i128> {
        if let Repr::Plain { digits, scale } = self.0 {
            let unit = 10_i64.pow(scale.into());
            return (digits % unit == 0).then_some((digits / unit).into());
        }
        let Decimal { negative, digits, exponent } = self.decimal();
        let digits = format!("{}0{digits}", if negative { "-" } else { "" });
        let scale = 10_i128.checked_pow(u32::try_from(exponent).ok()?)?;
        digits.parse::<i128>().ok()?.checked_mul(scale)
    }

    /// Whether the value has no fraction, however it is written.
    pub fn is_integer(&self) -> bool {
        match self.0 {
            Repr::Plain { scale, .. } => scale == 0 || self.whole().is_some(),
            Repr::Text(_) => self.decimal().exponent >= 0,
        }
    }

    /// Its value, if it is written as an integer of 64 bits.
    #[inline]
    pub(super) fn written_integer(&self) -> Option<i64> {
        if let Repr::Plain { digits, scale: 0 } = self.0 { Some(digits) } else { None }
    }

    /// Whether it is written with neither a point nor an exponent.
    #[doc(hidden)]
    pub fn is_written_as_integer(&self) -> bool {
        match &self.0 {
            Repr::Plain { scale, .. } => *scale == 0,
            Repr::Text(text) => !text.contains(['.', 'e', 'E']),
        }
    }

    /// Whether `serde_json` is sure to hold it exactly.
    #[doc(hidden)]
    pub fn is_short(&self) -> bool {
        matches!(self.0, Repr::Plain { digits, scale }
            if scale == 0 || digits.unsigned_abs() < 10_u64.pow(F64_DIGITS))
    }

    /// The `f64` that prints as a number of this very value, if there is one.
    pub(super) fn exact_f64(&self) -> Option<f64> {
        let float = self.as_f64();
        let is_sure = self.is_short() && self.written_integer().is_none();
        (is_sure || Self::from_f64(float).as_ref() == Some(self)).then_some(float)
    }

    /// The digits of both with the point in one place, if both are plain.
    fn aligned(&self, other: &Self) -> Option<(i128, i128)> {
        let (&Repr::Plain { digits, scale }, &Repr::Plain { digits: others, scale: other_scale }) =
            (&self.0, &other.0)
        else {
            return None;
        };
        let shifted = |digits: i64, by: u8| i128::from(digits) * i128::from(10_i64.pow(by.into()));
        Some((shifted(digits, other_scale), shifted(others, scale)))
    }

    /// Whether it is a whole multiple of `divisor`, with no rounding.
    #[doc(hidden)]
    pub fn is_multiple_of(&self, divisor: &Self) -> bool {
        match self.aligned(divisor) {
            Some((digits, divisor)) => digits.checked_rem(divisor) == Some(0),
            None => self.decimal().is_multiple_of(&divisor.decimal()),
        }
    }

    /// Whether the exact distance between this and `other` is at most `distance`.
    #[doc(hidden)]
    pub fn is_within(&self, distance: &Self, other: &Self) -> bool {
        let [one, other, distance] = [self, other, distance].map(Self::decimal);
        !is_positive([(1, &one), (-1, &other), (-1, &distance)])
            && !is_positive([(1, &other), (-1, &one), (-1, &distance)])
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

    pub(super) fn decimal(&self) -> Decimal {
        Decimal::of(&self.to_string())
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        if let Some((one, other)) = self.aligned(other) {
            return one.cmp(&other);
        }
        let (one, other) = (self.decimal(), other.decimal());
        if one == other {
            Ordering::Equal
        } else if is_positive([(1, &one), (-1, &other), (0, &other)]) {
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
                let (unit, size) = (10_u64.pow(scale.into()), digits.unsigned_abs());
                let (sign, width) = (if digits < 0 { "-" } else { "" }, usize::from(scale));
                write!(formatter, "{sign}{}.{:0width$}", size / unit, size % unit)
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
