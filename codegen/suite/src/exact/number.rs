//! JSON numbers, kept as written and compared by exact value.

use std::fmt;

/// A JSON number of any size. `1`, `1.0` and `10e-1` are equal, and each prints as it was read.
#[derive(Clone)]
pub struct Number(Repr);

#[derive(Clone)]
enum Repr {
    Small(i64),
    Text(Box<str>),
}

/// `digits` times ten to the `exponent`, with no zero at either end of `digits`.
#[derive(PartialEq)]
struct Decimal {
    negative: bool,
    digits: String,
    exponent: i128,
}

impl Number {
    /// `literal` must follow JSON's number grammar.
    pub(super) fn from_literal(literal: &str) -> Self {
        match literal.parse() {
            Ok(small) if literal != "-0" => Self(Repr::Small(small)),
            _ => Self(Repr::Text(literal.into())),
        }
    }

    /// `None` for NaN and the infinities, which JSON cannot hold.
    pub fn from_f64(float: f64) -> Option<Self> {
        serde_json::Number::from_f64(float).map(|number| Self::from_literal(&number.to_string()))
    }

    /// The nearest `f64`.
    pub fn as_f64(&self) -> f64 {
        match &self.0 {
            Repr::Small(small) => *small as f64,
            Repr::Text(text) => text.parse().unwrap_or(f64::NAN),
        }
    }

    /// The value as an integer type, if it is whole and fits: `number.as_integer::<u8>()`.
    pub fn as_integer<T: TryFrom<i128>>(&self) -> Option<T> {
        let whole = match &self.0 {
            Repr::Small(small) => i128::from(*small),
            Repr::Text(_) => {
                let Decimal { negative, digits, exponent } = self.decimal();
                let digits = format!("{}0{digits}", if negative { "-" } else { "" });
                let scale = 10_i128.checked_pow(u32::try_from(exponent).ok()?)?;
                digits.parse::<i128>().ok()?.checked_mul(scale)?
            }
        };
        T::try_from(whole).ok()
    }

    /// Whether the value has no fraction, however it is written.
    pub fn is_integer(&self) -> bool {
        matches!(self.0, Repr::Small(_)) || self.decimal().exponent >= 0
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
        match &self.0 {
            Repr::Small(small) => (*small).into(),
            Repr::Text(text) => text.parse().unwrap_or_else(|_| {
                let finite = self.as_f64().clamp(f64::MIN, f64::MAX);
                serde_json::Number::from_f64(finite).unwrap_or_else(|| 0.into())
            }),
        }
    }

    fn decimal(&self) -> Decimal {
        let text = self.to_string();
        let unsigned = text.trim_start_matches('-');
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = format!("{whole}{fraction}");
        let significant = all.trim_end_matches('0');
        let digits = significant.trim_start_matches('0').to_owned();
        if digits.is_empty() {
            return Decimal { negative: false, digits, exponent: 0 };
        }
        // The parser refuses exponents that do not fit.
        let exponent = i128::from(exponent.parse::<i64>().unwrap_or_default());
        let shift = (all.len() - significant.len()) as i128 - fraction.len() as i128;
        Decimal { negative: text.starts_with('-'), digits, exponent: exponent + shift }
    }
}

impl Decimal {
    /// The power of ten of its highest digit that is below the power `above`.
    fn next_place(&self, above: i128) -> Option<i128> {
        let highest = self.exponent + self.digits.len() as i128 - 1;
        Some(highest.min(above - 1)).filter(|place| *place >= self.exponent)
    }

    /// Its digit at the power `place`, with its sign.
    fn digit(&self, place: i128) -> i32 {
        let from_end = usize::try_from(place - self.exponent).ok();
        let digit = from_end.and_then(|index| self.digits.as_bytes().iter().nth_back(index));
        digit.map_or(0, |digit| i32::from(digit - b'0')) * if self.negative { -1 } else { 1 }
    }
}

/// Whether the sum of three terms, each with a factor of 1 or -1, is above zero. Digits are added
/// from the highest down and runs of zeros are skipped, so a huge exponent costs nothing.
fn is_positive(terms: [(i32, &Decimal); 3]) -> bool {
    let (mut sum, mut place) = (0_i32, i128::MAX);
    // What is left of three terms cannot outweigh 3 at the current place.
    while sum.abs() < 3 {
        let Some(next) = terms.iter().filter_map(|(_, term)| term.next_place(place)).max() else {
            break;
        };
        place = if sum == 0 { next } else { place - 1 };
        sum = 10 * sum + terms.iter().map(|(factor, term)| factor * term.digit(place)).sum::<i32>();
    }
    sum > 0
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Repr::Small(left), Repr::Small(right)) => left == right,
            (Repr::Text(left), Repr::Text(right)) if left == right => true,
            _ => self.decimal() == other.decimal(),
        }
    }
}

impl Eq for Number {}

impl From<i128> for Number {
    fn from(whole: i128) -> Self {
        match i64::try_from(whole) {
            Ok(small) => Self(Repr::Small(small)),
            Err(_) => Self(Repr::Text(whole.to_string().into())),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Small(small) => small.fmt(formatter),
            Repr::Text(text) => formatter.write_str(text),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
