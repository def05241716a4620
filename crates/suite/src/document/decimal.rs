//! Respells decimal numbers, as YAML and people write them, in the stricter syntax of JSON.

/// The JSON spelling of a decimal number, or `None` if `text` is not one. No digit that counts is
/// lost: `+1` becomes `1`, `007` becomes `7`, `.5` becomes `0.5`, and `1.` becomes `1.0`.
pub(crate) fn decimal_literal(text: &str) -> Option<String> {
    let unsigned = without_sign(text);
    let exponent_start = unsigned.find(['e', 'E']).unwrap_or(unsigned.len());
    let (mantissa, exponent) = unsigned.split_at(exponent_start);
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));

    let has_digits = !whole.is_empty() || !fraction.is_empty();
    if !has_digits || !is_digits(whole) || !is_digits(fraction) {
        return None;
    }
    if let Some(power) = exponent.strip_prefix(['e', 'E']).map(without_sign)
        && (power.is_empty() || !is_digits(power))
    {
        return None;
    }

    // `0>1` writes an empty part as `0`.
    let sign = if text.starts_with('-') { "-" } else { "" };
    let whole = whole.trim_start_matches('0');
    let fraction = if mantissa.contains('.') { format!(".{fraction:0>1}") } else { String::new() };
    Some(format!("{sign}{whole:0>1}{fraction}{exponent}"))
}

fn without_sign(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

#[test]
fn a_decimal_number_is_respelt_as_json() {
    for (text, json) in
        [("+1", "1"), ("007", "7"), ("-.5", "-0.5"), ("1.", "1.0"), ("0E-3", "0E-3")]
    {
        assert_eq!(decimal_literal(text).as_deref(), Some(json));
    }
    for text in ["", ".", "-", "1e", "1e+", "e1", "1.2.3", "0x1"] {
        assert_eq!(decimal_literal(text), None, "{text}");
    }
}
