//! Checks the validator's keywords on numbers against integer arithmetic, with random numbers in many
//! spellings.

use conformkit_exact::validation::Documents;
use conformkit_exact::{Number, Tape, Value};
use fastrand::Rng;

/// Every number here is a whole count of units of this many places after the point.
const PLACES: usize = 12;

/// A random number, as its count of units.
fn units(random: &mut Rng) -> i128 {
    let digits = random.i128(0..10_i128.pow(random.clone().u32(1..22)));
    digits * 10_i128.pow(random.u32(..14)) * if random.bool() { 1 } else { -1 }
}

/// So many `units` as JSON: with an exponent, with all decimals, or without trailing zeros.
fn spelled(units: i128, random: &mut Rng) -> String {
    let sign = if units < 0 { "-" } else { "" };
    let digits = format!("{:013}", units.abs());
    let (whole, fraction) = digits.split_at(digits.len() - PLACES);
    match random.u8(..3) {
        0 => format!("{units}e-{PLACES}"),
        1 => format!("{sign}{whole}.{fraction}"),
        _ => format!("{sign}{whole}.{}", fraction.trim_end_matches('0'))
            .trim_end_matches('.')
            .to_owned(),
    }
}

#[test]
fn every_keyword_on_numbers_is_exact() {
    let random = &mut Rng::with_seed(1);
    for _ in 0..150 {
        let limit = units(random).abs().max(1);
        let rules: [(&str, &dyn Fn(i128) -> bool); 6] = [
            ("minimum", &|units| units >= limit),
            ("maximum", &|units| units <= limit),
            ("exclusiveMinimum", &|units| units > limit),
            ("exclusiveMaximum", &|units| units < limit),
            ("multipleOf", &|units| units % limit == 0),
            ("const", &|units| units == limit),
        ];
        for (keyword, holds) in rules {
            let schema: Value =
                format!("{{{keyword:?}: {}}}", spelled(limit, random)).parse().unwrap();
            let validator =
                Documents::new(&[("file:///s", &schema)], false).compile("file:///s", "").unwrap();
            for units in
                [limit, limit + 1, limit - 1, -limit, limit * 7, limit * 70 + 10, 0, units(random)]
            {
                let text = spelled(units, random);
                let is_valid = validator.accepts(Tape::parse(&text, 1).unwrap().root());
                assert_eq!(is_valid, holds(units), "{text} against {schema}");
            }
        }
    }
}

#[test]
fn a_number_keeps_its_text_and_its_value() {
    let random = &mut Rng::with_seed(2);
    for _ in 0..5_000 {
        let units = units(random);
        let unit = 10_i128.pow(PLACES as u32);
        let text = spelled(units, random);
        let number: Number = text.parse().unwrap();
        assert_eq!((number.to_string(), number.as_f64()), (text.clone(), text.parse().unwrap()));
        assert_eq!(number.as_integer(), (units % unit == 0).then_some(units / unit), "{text}");
        assert_eq!(serde_json::to_string(&number).unwrap().parse(), Ok(number), "{text}");
    }
}
