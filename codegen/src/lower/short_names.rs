//! Makes each derived name as short as it can be while it is unique.

use std::collections::BTreeMap;

use super::name_paths::ROOT;
use crate::identifiers::{Scope, camel};

/// A longer word is cut short when it is put in front of a name.
const LONG_WORD: usize = 24;

/// Types that have the same name so far.
struct Namesakes {
    name: String,
    /// Indexes into the paths.
    types: Vec<usize>,
}

/// A name for each of `paths`, which are the words that lead to a type, outermost first.
///
/// A type is called by its last word. Where several end alike, each adds the nearest word in which
/// their paths differ. Paths that never differ are numbered, in their order.
pub(super) fn short_names(paths: &[Vec<String>], scope: &mut Scope) -> Vec<String> {
    let mut names = vec![String::new(); paths.len()];
    // The types whose words ran out, each with the name that it had by then.
    let mut to_number: Vec<(usize, String)> = Vec::new();

    let mut groups = vec![Namesakes { name: String::new(), types: (0..paths.len()).collect() }];
    // How many words from the end of each path have been looked at.
    let mut depth = 0;
    while !groups.is_empty() {
        for group in std::mem::take(&mut groups) {
            let mut by_word: BTreeMap<Option<&str>, Vec<usize>> = BTreeMap::new();
            for index in &group.types {
                let word = paths[*index].iter().nth_back(depth).map(String::as_str);
                by_word.entry(word).or_default().push(*index);
            }
            let words: Vec<&str> = by_word.keys().flatten().copied().collect();
            // A word that all the types share would only make their names longer.
            let is_shared = group.types.len() > 1 && by_word.len() == 1;

            for (word, types) in by_word {
                let Some(word) = word else {
                    to_number.extend(types.iter().map(|index| (*index, group.name.clone())));
                    continue;
                };
                let name = match distinct_end(word, &words) {
                    _ if depth == 0 => word.to_owned(),
                    _ if is_shared => group.name.clone(),
                    // What the root holds directly has the first claim on a name.
                    ROOT if !scope.has(&camel(&group.name)) => group.name.clone(),
                    prefix => format!("{prefix}{}", group.name),
                };
                match types[..] {
                    [only] if let Some(name) = scope.take(&camel(&name)) => names[only] = name,
                    _ => groups.push(Namesakes { name, types }),
                }
            }
        }
        depth += 1;
    }

    to_number.sort();
    for (index, name) in to_number {
        names[index] = scope.take_numbered(&camel(&name));
    }
    names
}

/// `word` or, if it is long, its shortest end that no other of `words` has.
fn distinct_end<'a>(word: &'a str, words: &[&str]) -> &'a str {
    if word.len() <= LONG_WORD {
        return word;
    }
    let mut ends = word.rmatch_indices(char::is_uppercase).map(|(start, _)| &word[start..]);
    ends.find(|end| words.iter().all(|other| *other == word || !other.ends_with(end)))
        .unwrap_or(word)
}

#[test]
fn only_the_words_that_tell_types_apart_are_kept() {
    let examples = [
        ("Root Server Limits", "Limits"),
        ("Root Mode", "Mode"),
        ("Root Build Options Mode", "BuildOptionsMode"),
        ("Root Watch Options Mode", "WatchOptionsMode"),
        ("Root Read Deep Inner Level", "ReadLevel"),
        ("Root Write Deep Inner Level", "WriteLevel"),
        ("AcmeSecurityCenterInboundRule Port", "InboundRulePort"),
        ("AcmeSecurityCenterOutboundRule Port", "OutboundRulePort"),
        ("Root Taken", "RootTaken"),
        ("Job Twin", "Twin"),
        ("Job Twin", "Twin2"),
    ];
    let paths = examples.map(|(path, _)| path.split(' ').map(str::to_owned).collect());

    let names = short_names(&paths, &mut Scope::reserving(&["Taken"]));

    assert_eq!(names, examples.map(|(_, name)| name));
}
