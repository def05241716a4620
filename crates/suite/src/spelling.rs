//! Tells a typo, here called a slip, from a different word.

/// The most bytes that one character takes in UTF-8.
const MAX_CHARACTER_BYTES: usize = 4;

/// Whether `written` differs from `meant`, and could be a typo for it.
///
/// A typo changes letter case, or adds, drops, changes or swaps a letter. A word of ten letters or
/// more may have two typos. `draft6` is no typo for `draft7`, as a number is chosen and not spelt.
pub fn is_slip(written: &str, meant: &str) -> bool {
    written != meant
        && (is_slip_for_two_letters(written, meant) || is_within_few_edits(written, meant))
        && digits_of(written).eq(digits_of(meant))
}

/// In a word of two letters, most edits give another word, as from `id` to `is`. So only swapping
/// the letters, or doubling one of them, counts as a typo.
fn is_slip_for_two_letters(written: &str, meant: &str) -> bool {
    let &[first, second] = meant.as_bytes() else { return false };
    let written = written.as_bytes();
    written == [second, first]
        || written == [first, first, second]
        || written == [first, second, second]
}

fn is_within_few_edits(written: &str, meant: &str) -> bool {
    let allowed_edits = match meant.chars().count() {
        0..3 => 0,
        3..10 => 1,
        _ => 2,
    };
    // Most words are told apart by their length alone, which is far cheaper than the distance.
    written.len().abs_diff(meant.len()) <= MAX_CHARACTER_BYTES * allowed_edits
        && strsim::osa_distance(&written.to_lowercase(), &meant.to_lowercase()) <= allowed_edits
}

fn digits_of(word: &str) -> impl Iterator<Item = char> {
    word.chars().filter(char::is_ascii_digit)
}

/// The word among `words` for which `written` is most likely a typo, if it is a typo for any.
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
