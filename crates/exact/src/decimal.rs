//! Exact arithmetic on numbers of any length, for those that 64 bits do not hold.

/// `digits` times ten to the `exponent`, with no zero at either end of `digits`.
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
        let all = format!("{whole}{fraction}");
        let significant = all.trim_end_matches('0');
        let digits = significant.trim_start_matches('0').to_owned();
        if digits.is_empty() {
            return Self { negative: false, digits, exponent: 0 };
        }
        // The parser refuses exponents that do not fit.
        let exponent = i128::from(exponent.parse::<i64>().unwrap_or_default());
        let shift = (all.len() - significant.len()) as i128 - fraction.len() as i128;
        Self { negative: literal.starts_with('-'), digits, exponent: exponent + shift }
    }

    /// Whether dividing it by `divisor` leaves nothing, by long division.
    pub(super) fn is_multiple_of(&self, divisor: &Self) -> bool {
        if self.digits.is_empty() || divisor.digits.is_empty() || self.exponent < divisor.exponent {
            return self.digits.is_empty();
        }
        // A divisor has fewer than four factors of 2 or 5 per digit, so more zeros change nothing.
        let zeros = (self.exponent - divisor.exponent).min(4 * divisor.digits.len() as i128);
        let divisor = format!("0{}", divisor.digits).into_bytes();
        let mut remainder = vec![b'0'; divisor.len()];
        for digit in self.digits.bytes().chain(std::iter::repeat_n(b'0', zeros as usize)) {
            remainder.remove(0);
            remainder.push(digit);
            while remainder >= divisor {
                subtract(&mut remainder, &divisor);
            }
        }
        remainder.iter().all(|digit| *digit == b'0')
    }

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

/// Whether the sum of three terms, each with a factor of 1, 0 or -1, is above zero. Digits are added
/// from the highest down and runs of zeros are skipped, so a huge exponent costs nothing.
pub(super) fn is_positive(terms: [(i32, &Decimal); 3]) -> bool {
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

/// Both are digits of one length, and `from` is not the smaller.
fn subtract(from: &mut [u8], amount: &[u8]) {
    let mut borrowed = 0;
    for (digit, taken) in from.iter_mut().zip(amount).rev() {
        let difference = *digit + 10 - taken - borrowed;
        (*digit, borrowed) = (b'0' + difference % 10, u8::from(difference < 10));
    }
}
