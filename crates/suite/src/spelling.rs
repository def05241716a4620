//! Tells a slip of the keyboard from another word.

/// Whether `written` is not `meant`, and could be a slip for it: it differs in letter case, or by
/// one letter that is added, dropped, changed or swapped. A long word may have two such slips,
/// and one of two letters only those swapped or one doubled.
/// `draft6` is no slip for `draft7`, as a number is chosen and not spelt.
pub fn is_slip(written: &str, meant: &str) -> bool {
    let allowed = match meant.chars().count() {
        0..3 => 0,
        3..10 => 1,
        _ => 2,
    };
    let digits = |word: &str| word.replace(|character: char| !character.is_ascii_digit(), "");
    let is_short_slip = match meant.as_bytes() {
        [first, second] => {
            [&[*second, *first][..], &[*first, *first, *second], &[*first, *second, *second]]
                .contains(&written.as_bytes())
        }
        _ => false,
    };
    // Most words are told apart by their length alone, which is far cheaper.
    written != meant
        && (is_short_slip
            || written.len().abs_diff(meant.len()) <= 4 * allowed
                && strsim::osa_distance(&written.to_lowercase(), &meant.to_lowercase()) <= allowed)
        && digits(written) == digits(meant)
}

/// Of `words`, the one that `written` is most likely a slip for.
pub fn meant<'a>(written: &str, words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let near = words.filter(|word| is_slip(written, word));
    near.min_by_key(|word| strsim::osa_distance(written, word))
}

#[test]
fn slips_are_told_from_other_words() {
    for (written, meant) in
        [("exepct", "expect"), ("Cases", "cases"), ("jsn", "json"), ("inn", "in")]
    {
        assert!(is_slip(written, meant), "{written}");
    }
    for (written, meant) in
        [("expect", "expect"), ("export", "expect"), ("is", "id"), ("ini", "in"), ("v10", "v11")]
    {
        assert!(!is_slip(written, meant), "{written}");
    }
}
