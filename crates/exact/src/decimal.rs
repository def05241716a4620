//! Exact arithmetic on numbers of any length, for those that 64 bits do not hold.
//!
//! The *place* of a digit is its power of ten: 0 for the units, -1 for the tenths, and so on.

/// The number `digits` times ten to the `exponent`. There is no zero at either end of `digits`, so
/// each value has one form. Zero has no digits at all.
#[derive(PartialEq, Hash)]
pub(super) struct Decimal {
    pub negative: bool,
    pub digits: String,
    pub exponent: i128,
}

impl Decimal {
    /// `literal` must follow JSON's number grammar.
    pub(super) fn of(literal: &str) -> Self {
        let unsigned = literal.trim_start_matches('-');
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));

        let written_digits = format!("{whole}{fraction}");
        let without_trailing_zeros = written_digits.trim_end_matches('0');
        let digits = without_trailing_zeros.trim_start_matches('0').to_owned();
        if digits.is_empty() {
            return Self { negative: false, digits, exponent: 0 };
        }

        // The parser has refused any exponent that does not fit 64 bits.
        let written_exponent = i128::from(exponent.parse::<i64>().unwrap_or_default());
        let trailing_zeros = written_digits.len() - without_trailing_zeros.len();
        let exponent = written_exponent + trailing_zeros as i128 - fraction.len() as i128;
        Self { negative: literal.starts_with('-'), digits, exponent }
    }

    fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// Whether dividing this by `divisor` leaves no remainder. Zero is a multiple of every number.
    pub(super) fn is_multiple_of(&self, divisor: &Self) -> bool {
        if self.is_zero() {
            return true;
        }
        // A multiple cannot have a digit at a lower place than the divisor's lowest.
        if divisor.is_zero() || self.exponent < divisor.exponent {
            return false;
        }

        // Trailing zeros help only to cancel the divisor's factors of 2 and 5. It has fewer than four
        // of those for each digit, so a huge exponent need not be written out.
        let zeros = (self.exponent - divisor.exponent).min(4 * divisor.digits.len() as i128);
        let dividend = self.digits.bytes().chain(std::iter::repeat_n(b'0', zeros as usize));

        // This is long division on ASCII digits. The remainder has room for one more digit than the
        // divisor, which is padded to the same length so that the two compare as bytes.
        let divisor = format!("0{}", divisor.digits).into_bytes();
        let mut remainder = vec![b'0'; divisor.len()];
        for digit in dividend {
            remainder.remove(0);
            remainder.push(digit);
            while remainder >= divisor {
                subtract(&mut remainder, &divisor);
            }
        }
        remainder.iter().all(|digit| *digit == b'0')
    }

    /// The highest place below `limit` at which this number has one of its `digits`.
    fn highest_place_below(&self, limit: i128) -> Option<i128> {
        let highest = self.exponent + self.digits.len() as i128 - 1;
        let place = highest.min(limit - 1);
        if place >= self.exponent { Some(place) } else { None }
    }

    /// The digit at `place`, with the sign of the whole number.
    fn signed_digit(&self, place: i128) -> i32 {
        let from_end = usize::try_from(place - self.exponent).ok();
        let byte = from_end.and_then(|index| self.digits.as_bytes().iter().nth_back(index));
        let digit = byte.map_or(0, |byte| i32::from(byte - b'0'));
        if self.negative { -digit } else { digit }
    }
}

/// Whether the sum of `terms` is above zero. Each term is a factor of 1 or -1, and a number.
///
/// The digits are added from the highest place down, only until the sign is certain. Runs of zeros
/// are skipped, so a huge exponent costs nothing.
pub(super) fn is_sum_positive<const COUNT: usize>(terms: [(i32, &Decimal); COUNT]) -> bool {
    // `sum` is the total of all digits so far, in units of `place`.
    let mut sum = 0_i32;
    let mut place = i128::MAX;

    // What is left of each term is less than one such unit, so it cannot outweigh a sum of `COUNT`.
    while sum.abs() < COUNT as i32 {
        let next_places = terms.iter().filter_map(|(_, term)| term.highest_place_below(place));
        let Some(next_place) = next_places.max() else { break };
        place = if sum == 0 { next_place } else { place - 1 };

        let digits: i32 =
            terms.iter().map(|(factor, term)| factor * term.signed_digit(place)).sum();
        sum = 10 * sum + digits;
    }
    sum > 0
}

/// Subtracts `amount` from `total`. Both are ASCII digits of the same length, and `total` must not
/// be the smaller.
fn subtract(total: &mut [u8], amount: &[u8]) {
    let mut borrow = 0;
    for (digit, subtrahend) in total.iter_mut().zip(amount).rev() {
        // Ten is added in advance. If it was needed, the next place pays it back.
        let difference = *digit + 10 - subtrahend - borrow;
        *digit = b'0' + difference % 10;
        borrow = if difference < 10 { 1 } else { 0 };
    }
}
